#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "engine/common/progress.h"
#include "engine/common/stopwatch.h"

// Times several contenders against each other, in turns.
namespace abft {

using Timed = std::function<double()>;  // Does its work, and returns the seconds that count.

inline Timed timed(std::function<void()> work) {
  return [work = std::move(work)] {
    const Stopwatch watch;
    work();
    return watch.seconds();
  };
}

inline double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Each one's median. They take turns, so that a slow spell hits them all. A first round warms up and
// calibrates.
inline std::map<std::string, double> contest(const std::map<std::string, Timed>& contenders, int rounds,
                                             const Monitor& monitor) {
  std::map<std::string, std::vector<double>> all;
  for (int round = 0; round <= rounds; ++round) {
    monitor.report("Timing", round, rounds + 1);
    for (const auto& [name, run] : contenders) {
      const double seconds = run();
      if (round > 0) all[name].push_back(seconds);
    }
  }
  std::map<std::string, double> medians;
  for (const auto& [name, seconds] : all) medians[name] = median_of(seconds);
  return medians;
}

}  // namespace abft
