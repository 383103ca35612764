#pragma once

#include <random>

#include "engine/tune/ladder.h"

// Chooses the next settings to try, from the forecasts and the trials so far.
namespace abft {

// What a trial tells the optimiser.
struct Observation {
  double samples = 0;
  double recovery = 0;
  double loss = 0;                // The drop, or the SDC rate where that is the target.
  double distortion = 0;          // The mean over the samples,
  double distortion_squares = 0;  // and that of its square.
  double share_sampled = 1;       // Of all inferences: less than 1 where only those with a fault were run.

  double inferences() const { return samples / share_sampled; }  // That the samples stand for.
};

// Constrained Bayesian optimisation over all layers' choices. The forecast is the prior mean, and two
// Gaussian processes learn where it is wrong about recovery and about distortion. An answer depends only on
// the settings and on what has been told, so a resumed search goes the same way.
class Optimiser {
 public:
  struct Settings {
    double allowed_loss = 0.01;
    std::uint64_t seed = 1;
    double most_loss_per_distortion = 1.2;  // More is put down to chance.
    std::optional<double> most_overhead;    // Where set, trials aim at this, and not at the loss.
    double dearness = 1;                    // How many times as much as in operations a repair may cost.
  };

  Optimiser(std::vector<LayerForecast> forecasts, const Settings& settings);

  // The highest expected improvement in overhead,
  // times the chance of staying under a distortion that varies around the target, so that trials trace a
  // front.
  Choices ask() const;
  void tell(const Choices& choices, const Observation& observation);

  // The trials that no other beats in both overhead and believed distortion, with what is believed. A few
  // untried settings come first, in case even the safest trial proves too bold.
  Ladder front() const;
  double distortion_believed_of(const Choices& choices) const;

 private:
  double distortion_to_aim_at() const;
  double distortion_within(double overhead) const;
  Numbers neighbour_of(Numbers numbers, int moves, std::mt19937_64& random) const;
  Numbers cheapest_within(double distortion, std::span<const double> prices) const;
  std::vector<Numbers> candidates(const Numbers& incumbent, double distortion,
                                  std::span<const double> prices) const;

  std::vector<LayerForecast> forecasts_;
  Settings settings_;
  double highest_rate_;
  std::vector<Numbers> shortlists_;  // Each layer's choices that are the best at some price of distortion.
  std::vector<Numbers> tried_;
  std::vector<Observation> observations_;
};

}  // namespace abft
