#pragma once

#include "engine/tune/gaussian_process.h"
#include "engine/tune/optimiser.h"

// Predicts a whole network's cost and distortion: the sum of its layers' forecasts, corrected by the
// trials.
namespace abft {

// The settings that each layer has: the range is one only where some layer tests it.
inline int axes_of(std::span<const LayerForecast> forecasts) {
  return forecasts.front().size() > menu::kUnchecked + 1 ? 4 : 3;
}

// The forecast, corrected by the trials so far.
class Surrogate {
 public:
  struct Belief {
    double overhead = 0;
    double overhead_deviation = 0;
    double log_distortion = 0;  // Of `padded` distortion.
    double log_distortion_deviation = 0;
  };

  Surrogate(std::span<const LayerForecast> forecasts, std::span<const Numbers> tried,
            std::span<const Observation> observations);

  std::vector<Belief> predict(std::span<const Numbers> points) const;

  // Half a lost sample is added to every distortion, as a trial cannot tell less from none.
  double padded(double distortion) const { return distortion + padding_; }

  // Near a point, the real distortion from a unit of each layer's forecast one: escaped, zeroed, layer by
  // layer.
  std::vector<double> prices_at(const Numbers& point) const;

 private:
  Eigen::MatrixXd features_of(std::span<const Numbers> points) const;
  GaussianProcess fit(std::span<const Numbers> tried, std::span<const Observation> observations,
                      bool recovery) const;

  std::span<const LayerForecast> forecasts_;
  double padding_;
  GaussianProcess recovery_;
  GaussianProcess distortion_;
};

}  // namespace abft
