#pragma once

#include <span>

#include "engine/common/files.h"
#include "engine/learn/board.h"

// Holds the Learn page's lessons, and saves a learner's place in them.
namespace abft {

struct Lesson {
  const char* title;
  const char* text;
  Board board;
};

// The last one hands over to the real network.
std::span<const Lesson> lessons();

enum class Step : std::uint8_t { encode, multiply, detect, locate, correct };

inline constexpr std::array kStepNames{"encode", "multiply", "detect", "locate", "correct"};

struct LessonState {
  int lesson = 0;
  Step step = Step::encode;
  Board board;

  bool operator==(const LessonState&) const = default;
};

void write_lesson(const Path& path, const LessonState& state);
LessonState read_lesson(const Path& path);

}  // namespace abft
