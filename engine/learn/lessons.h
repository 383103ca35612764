#pragma once

#include <span>

#include "engine/learn/board.h"

// Holds the Learn page's lessons.
namespace abft {

// A worked example, a chart of what checks cost, a board whose flips are hidden, or a real picture.
enum class Activity : std::uint8_t { example, costs, exercise, picture };

struct Lesson {
  std::string title;
  std::string text;
  Board board;
  Activity activity = Activity::example;
  std::string question;

  bool operator==(const Lesson&) const = default;
};

std::span<const Lesson> lessons();

struct StepInfo {
  const char* name;
  const char* text;  // It defines the terms that the step brings in.
};

std::span<const StepInfo> steps_of(Activity activity);

// Those of an example.
enum class Step : std::uint8_t { encode, multiply, detect, locate, correct };

}  // namespace abft
