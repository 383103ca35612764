#pragma once

#include <vector>

#include "engine/tune/space.h"

// Predicts the cost and the harm of each of a layer's 70,000 choices, without running the network. It only
// guides the search: no reported figure comes from here.
//
// The probe has measured which errors single flips cause in the layer, and how far an error moves the logits.
// The forecast then works on errors alone, since a checksum's deviation is just the sum of the errors under
// it:
//   1. error_sampler.h scatters such errors over GEMMs that are otherwise all zeros.
//   2. tile_outcomes.h finds what is left of them in each tile, at every T1 and T2 at once.
//   3. forecast.cpp turns that into overhead, with the engine's own `Tariff`, and into distortion.
// That takes time in proportion to the errors, where the kernels would take it in proportion to M·N·K for
// each choice.
namespace abft {

struct Layer;
struct LayerProbe;

// What one choice for one layer is expected to add to the whole network's figures.
struct Outlook {
  double detection = 0;  // This and the next are overhead.
  double recovery = 0;
  double escaped = 0;   // The distortion from errors that stay.
  double zeroed = 0;    // That from elements which are replaced.
  bool open = true;     // Whether the layer's method and pins allow the choice.
  float rare_loss = 0;  // In a language model's head, from the windows that cancellation.h describes.

  double overhead() const { return detection + recovery; }
  double distortion() const { return escaped + zeroed; }

  void operator+=(const Outlook& more) {
    detection += more.detection;
    recovery += more.recovery;
    escaped += more.escaped;
    zeroed += more.zeroed;
    open &= more.open;
  }
};

// By number in the menu. It ends after the last page that any layer has use for.
using LayerForecast = std::vector<Outlook>;

// Overheads are shares of `whole_cost`, which is the unprotected network's in what the config minimises.
LayerForecast forecast_layer(const Layer& layer, const LayerProbe& probe, const Config& config,
                             double whole_cost, const PinnedSettings& pins = {});

// Closes the choices with more, since checks would pass them by luck. Where the pins leave no others, it
// closes none.
void rule_out_rare_losses(LayerForecast& forecast, double most);

}  // namespace abft
