#pragma once

#include <chrono>
#include <functional>
#include <vector>

// Times the steps of a benchmark.
namespace abft {

using Steps = std::vector<std::function<void()>>;

// For steps that are done when they return.
inline std::vector<double> seconds_on_host(const Steps& steps) {
  std::vector<double> seconds;
  for (const std::function<void()>& step : steps) {
    const auto start = std::chrono::steady_clock::now();
    step();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return seconds;
}

}  // namespace abft
