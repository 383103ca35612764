#include "commands/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "engine/common/text.h"

namespace abft {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";

std::size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void print_table(const std::vector<Row>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(printable(row[column])));
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format(fmt::runtime(column < text_columns ? "{:<{}}  " : "{:>{}}  "),
                          printable(row[column]), widths[column]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string map_cell(double rate) {
  return rate == 0 ? "·" : rate < 0.005 ? "<1" : fmt::format("{:.0f}", 100 * rate);
}

void print_map_key(double reach) {
  fmt::print("\nA dot is none.");
  if (reach > 0) fmt::print(" The 95% intervals reach at most {:.1f} points to either side.", 100 * reach);
  fmt::print("\n");
}

void print_notes(std::span<const std::string> notes) {
  if (!notes.empty()) fmt::print("\n");
  for (const std::string& note : notes) fmt::print("Note: {}\n", note);
}

Monitor ProgressBar::monitor() {
  if (other_) return *other_;
  if (isatty(STDERR_FILENO) == 0) return {};
  return {{}, [this](std::string_view task, std::uint64_t done, std::uint64_t total) {
            draw(task, done, total);
          }};
}

void ProgressBar::clear() {
  if (!task_.empty()) fmt::print(stderr, "{}", kWipeLine);
  task_.clear();
}

void ProgressBar::draw(std::string_view task, std::uint64_t done, std::uint64_t total) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (task == task_ && now - drawn_ < std::chrono::milliseconds(100)) return;
  if (task != task_) started_ = now;
  task_ = task;
  drawn_ = now;
  std::string line = task_ + "…";
  if (done > 0 && total > 0) {
    constexpr int kWidth = 24;
    const double share = static_cast<double>(done) / static_cast<double>(total);
    const double left = std::chrono::duration<double>(now - started_).count() * (1 / share - 1);
    line = fmt::format("{} [{:<{}}] {:3.0f}%, {:.0f} s left", task_,
                       std::string(std::lround(share * kWidth), '#'), kWidth, 100 * share, left);
  }
  fmt::print(stderr, "{}{}", kWipeLine, line);
}

}  // namespace abft
