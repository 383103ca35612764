#pragma once

#include "engine/common/files.h"
#include "engine/learn/lessons.h"

// Reads and writes a lesson as someone has left or prepared it. docs/lesson-plan.md describes the format.
namespace abft {

struct LessonState {
  int number = 0;  // Of the built-in lesson that it starts from.
  int step = 0;
  Lesson lesson;

  static LessonState at_start_of(int number) { return {number, 0, lessons()[number]}; }
  bool operator==(const LessonState&) const = default;
};

void write_lesson(const Path& path, const LessonState& state);
LessonState read_lesson(const Path& path);

}  // namespace abft
