#pragma once

#include "engine/run/evaluator.h"
#include "engine/tune/space.h"

// Measures each layer's errors and its sensitivity to them, which the forecast starts from.
namespace abft {

// What a few samples show of one layer, whatever its thresholds.
struct LayerProbe {
  struct Error {
    float size;
    float reach;  // Of the faulty value, as a share of the calibrated range.
  };
  // The clean outputs of one GEMM that lie beyond a range of the menu.
  struct Outliers {
    double count = 0;
    double squares = 0;
  };

  Calibration calibration;
  std::vector<Error>
      errors;       // What single flips did to an element of Y. Those that did nothing are left out.
  Count flips = 0;  // That were drawn for these.
  double change_per_error = 0;  // The `logit_change` from an error of 1σ. It grows with the error's square.
  double change_per_zero = 0;   // The same from one zeroed element.
  std::array<Outliers, menu::kRanges.size()> outliers{};
  bool is_head = false;  // Of a language model.

  double sigma() const { return std::max(calibration.sigma, 1e-30); }
  // Inf and NaN count as huge.
  double size_in_sigma(float error) const { return std::isfinite(error) ? std::abs(error) / sigma() : 1e40; }
};

// Runs about 32 × (layers + 2) samples, on the first of the study's.
std::vector<LayerProbe> probe_layers(Evaluator& evaluator, const Config& config, const Monitor& monitor);

}  // namespace abft
