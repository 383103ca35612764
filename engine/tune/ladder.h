#pragma once

#include "engine/tune/forecast.h"

// Puts settings in order from safe to cheap, so that a few measurements find the last one that is good
// enough.
namespace abft {

using Numbers = std::vector<int>;  // Each layer's choice, by its number in the menu.

struct Rung {
  Choices choices;
  double overhead = 0;  // These two are what is expected.
  double distortion = 0;
};

// From the safest rung to the cheapest.
using Ladder = std::vector<Rung>;

Choices choices_of(const Numbers& numbers);
Outlook total_outlook(std::span<const LayerForecast> forecasts, const Numbers& numbers);

// The places of the rungs that no other beats in both respects, in a ladder's order. A rung has to cost less
// than this share of the one before.
std::vector<std::size_t> front_of(std::span<const Rung> rungs, double share = 1);

// The settings that are the same in all layers, by their forecasts. Each method and set of stages has a
// ladder of its own, since the forecast errs differently for each. A layer that is too large for one tile
// gets the largest blocks, and one that cannot take a setting otherwise gets its safest.
std::vector<Ladder> uniform_ladders(std::span<const LayerForecast> forecasts);

}  // namespace abft
