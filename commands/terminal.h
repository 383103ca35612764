#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/common/progress.h"

// Prints tables, notes and a progress bar.
namespace abft {

using Row = std::vector<std::string>;

// The first `text_columns` are set to the left, and the others to the right.
void print_table(const std::vector<Row>& rows, std::size_t text_columns = 1);
void print_notes(std::span<const std::string> notes);

// A rate in a map, in whole percent, and the line under the map. `reach` is that of its widest interval.
std::string map_cell(double rate);
void print_map_key(double reach);

// Draws on standard error where that is a terminal, and wipes itself when it goes.
class ProgressBar {
 public:
  // Progress goes to `other` instead, where there is one.
  explicit ProgressBar(std::optional<Monitor> other) : other_(std::move(other)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  Monitor monitor();
  void clear();

 private:
  using Clock = std::chrono::steady_clock;
  void draw(std::string_view task, std::uint64_t done, std::uint64_t total);

  std::optional<Monitor> other_;
  std::mutex mutex_;
  std::string task_;
  Clock::time_point started_;
  Clock::time_point drawn_;
};

}  // namespace abft
