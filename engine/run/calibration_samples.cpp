#include "engine/run/calibration_samples.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

namespace abft {

std::vector<Index> calibration_samples(Index data_size, std::span<const int> labels, Index count) {
  constexpr Index kDrawsPerSample = 64;  // So that a class with a hundredth of the samples gets its turns.
  std::mt19937_64 random(1);             // NOLINT(bugprone-random-generator-seed): results have to repeat.
  std::set<Index> drawn;
  std::map<int, int> turns;
  std::multimap<int, Index> by_turn;
  while (std::ssize(drawn) < std::min(data_size, kDrawsPerSample * count)) {
    const auto sample = static_cast<Index>(random() % data_size);
    if (drawn.insert(sample).second) by_turn.emplace(labels.empty() ? 0 : turns[labels[sample]]++, sample);
  }
  std::vector<Index> chosen;
  for (auto next = by_turn.begin(); next != by_turn.end() && std::ssize(chosen) < count; ++next)
    chosen.push_back(next->second);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace abft
