#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

// Lets a long job report its progress and be stopped.
namespace abft {

class Stopped : public std::exception {};

// How a long job reports, and learns that it is no longer wanted.
struct Monitor {
  std::stop_token stop;
  std::function<void(std::string_view task, std::uint64_t done, std::uint64_t total)> on_progress;

  void check() const {
    if (stop.stop_requested()) throw Stopped();
  }
  void report(std::string_view task, std::uint64_t done = 0, std::uint64_t total = 0) const {
    check();
    if (on_progress) on_progress(task, done, total);
  }

  // For a part of the job, whose reports all go under one name. It must not outlive this.
  Monitor as(std::string task) const {
    return {stop, [this, name = std::move(task)](std::string_view /*part*/, std::uint64_t done,
                                                 std::uint64_t total) { report(name, done, total); }};
  }
};

}  // namespace abft
