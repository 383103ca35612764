#pragma once

#include "engine/tune/forecast.h"

// Chooses the next settings to try, from the forecasts and the trials so far.
namespace abft {

// What a trial tells the optimiser.
struct Observation {
  double samples = 0;
  double recovery = 0;
  double drop = 0;
  double distortion = 0;          // The mean over the samples,
  double distortion_squares = 0;  // and that of its square.
};

// Constrained Bayesian optimisation over all layers' choices. The forecast is the prior mean, and two
// Gaussian processes learn where it is wrong about recovery and about distortion. An answer depends only on
// the settings and on what has been told, so a resumed search goes the same way.
class Optimiser {
 public:
  struct Settings {
    double allowed_drop = 0.01;
    bool may_leave_unchecked = false;
    std::uint64_t seed = 1;
  };
  using Numbers = std::vector<int>;  // Each layer's choice, by its number in the menu.

  Optimiser(std::vector<LayerForecast> forecasts, const Settings& settings);

  // First the uniform setting with the best forecast. Then the highest expected improvement in overhead,
  // times the chance of staying under a distortion that varies around the target, so that trials trace a
  // front.
  Choices ask() const;
  void tell(const Choices& choices, const Observation& observation);

  // The trials that no other beats in both overhead and believed distortion, from the safest to the cheapest.
  std::vector<std::size_t> front() const;

 private:
  double distortion_to_aim_at() const;
  Numbers best_uniform(double distortion) const;
  Numbers cheapest_within(double distortion, std::span<const double> prices) const;
  std::vector<Numbers> candidates(const Numbers& incumbent, double distortion,
                                  std::span<const double> prices) const;

  std::vector<LayerForecast> forecasts_;
  Settings settings_;
  std::vector<Numbers> shortlists_;  // Each layer's choices that are the best at some price of distortion.
  std::vector<Numbers> tried_;
  std::vector<Observation> observations_;
};

}  // namespace abft
