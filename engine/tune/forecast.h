#pragma once

#include <vector>

#include "engine/tune/space.h"

namespace abft {

struct Layer;
struct LayerProbe;

// What one choice for one layer is expected to add to the whole network's figures.
struct Outlook {
  double detection = 0;  // Overhead.
  double recovery = 0;
  double escaped = 0;  // Distortion from errors that stay,
  double zeroed = 0;   // and from zeroed elements.
  bool open = true;    // Whether the layer's method offers the choice.
};

using LayerForecast =
    std::vector<Outlook>;  // By number in the menu. It has one page where no layer has a range test.

// Scatters the probe's errors over empty GEMMs and follows them through every choice at once. That costs time
// in proportion to the flips alone. It only guides the search: no reported figure comes from here.
LayerForecast forecast_layer(const Layer& layer, const LayerProbe& probe, const Config& config,
                             double all_multiply_adds);

}  // namespace abft
