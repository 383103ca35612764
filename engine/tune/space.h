#pragma once

#include <vector>

#include "engine/tune/pinned_settings.h"

// Lists the settings among which the tuner chooses.
namespace abft {

// What the tuner sets for one layer. The thresholds are multiples of σ.
struct Choice {
  double t1 = 0;
  double t2 = 0;
  int block = 0;
  bool checked = true;           // By checksums.
  double range = 0;              // 0: no range test.
  std::optional<Method> method;  // These two are unset for the layer's own.
  std::optional<Uncorrectable> uncorrectable;

  bool is_unprotected() const { return !checked && range == 0 && !method; }

  auto operator<=>(const Choice&) const = default;
};

using Choices = std::vector<Choice>;  // By layer.

// The choices that are open to a layer, numbered from 0.
namespace menu {

inline constexpr std::array kT1{0.016, 0.03, 0.06, 0.125, 0.18,  0.25,  0.35,  0.5,    0.7,   1.0,
                                1.4,   2.0,  2.8,  4.0,   5.6,   8.0,   11.0,  16.0,   23.0,  32.0,
                                45.0,  64.0, 90.0, 128.0, 181.0, 256.0, 512.0, 1024.0, 4096.0};
inline constexpr std::array kT2{0.016, 0.06, 0.125, 0.25, 0.5,  1.0,   2.0,
                                4.0,   8.0,  16.0,  32.0, 64.0, 128.0, 256.0};
inline constexpr std::array kBlocks{2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 128, 0};
inline constexpr std::array kRanges{0.0, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.6, 2.5};
inline constexpr std::array<int, 3> kSteps{kT1.size(), kT2.size(), kBlocks.size()};

// A page has every T1, T2 and block for one method and range, and then the choice without checksums. That is
// its only choice where the method has no thresholds.
struct Page {
  std::optional<Method> method;  // These two are as in a Choice.
  std::optional<Uncorrectable> uncorrectable;
  int range_step = 0;
  int first = 0;  // The number of its first choice.
  int size = 0;

  int unchecked() const { return first + size - 1; }
};

inline constexpr int kUnchecked = kSteps[0] * kSteps[1] * kSteps[2];  // On the first page.

// First the layer's own method at each range, and then the methods that its stages do not cover.
std::span<const Page> pages();
const Page& page_of(int number);

// Places in kT1, kT2, kBlocks and the pages. A choice without checksums counts as the last of the first
// three.
using Steps = std::array<int, 4>;

int number_of(Steps steps);
Steps steps_of(int number);
Choice choice_of(int number);
int nearest_to(const Choice& choice);

}  // namespace menu

// Each layer keeps its BER and what is pinned, and takes those parts of its choice which its method uses.
Config with_choices(Config config, std::span<const std::string> layer_names, const Choices& choices,
                    const PinnedSettings& pins = {});

}  // namespace abft
