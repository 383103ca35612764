#pragma once

#include <vector>

#include "engine/config/config.h"

// Lists the settings among which the tuner chooses.
namespace abft {

// What the tuner sets for one layer. The thresholds are multiples of σ.
struct Choice {
  double t1 = 0;
  double t2 = 0;
  int block = 0;
  bool checked = true;  // By checksums.
  double range = 0;     // 0: no range test.

  bool is_unprotected() const { return !checked && range == 0; }

  auto operator<=>(const Choice&) const = default;
};

using Choices = std::vector<Choice>;  // By layer.

inline constexpr std::array kTunedFields{Field::t1, Field::t2, Field::block, Field::range, Field::stages};

// The choices that are open to every layer, numbered from 0.
namespace menu {

inline constexpr std::array kT1{0.016, 0.03, 0.06, 0.125, 0.18,  0.25,  0.35,  0.5,    0.7,   1.0,
                                1.4,   2.0,  2.8,  4.0,   5.6,   8.0,   11.0,  16.0,   23.0,  32.0,
                                45.0,  64.0, 90.0, 128.0, 181.0, 256.0, 512.0, 1024.0, 4096.0};
inline constexpr std::array kT2{0.016, 0.06, 0.125, 0.25, 0.5,  1.0,   2.0,
                                4.0,   8.0,  16.0,  32.0, 64.0, 128.0, 256.0};
inline constexpr std::array kBlocks{2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 128, 0};
inline constexpr std::array kRanges{0.0, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.6, 2.5};
inline constexpr std::array<int, 4> kSteps{kT1.size(), kT2.size(), kBlocks.size(), kRanges.size()};

// There is a page of choices for each range, and the last on each has no checksums.
inline constexpr int kUnchecked = kSteps[0] * kSteps[1] * kSteps[2];
inline constexpr int kPage = kUnchecked + 1;

// Places in the four lists. A layer without checksums counts as the last of the first three.
using Steps = std::array<int, 4>;

constexpr int number_of(Steps steps) {
  return steps[3] * kPage + (steps[2] * kSteps[1] + steps[1]) * kSteps[0] + steps[0];
}
Steps steps_of(int number);
Choice choice_of(int number);
int nearest_to(const Choice& choice);

}  // namespace menu

// Each layer keeps its BER and its method, and takes those parts of its choice which that method uses.
Config with_choices(Config config, std::span<const std::string> layer_names, const Choices& choices);

// Takes the tuned fields' defaults from `defaults`, and leaves each layer running as it did. Other methods'
// curves follow the defaults, and so stay where they were when a trial is applied.
Config with_defaults_of(const LayerSettings& defaults, const Config& tuned,
                        std::span<const std::string> layer_names);

}  // namespace abft
