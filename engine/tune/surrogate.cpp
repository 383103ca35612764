#include "engine/tune/surrogate.h"

#include <algorithm>
#include <numeric>

namespace abft {
namespace {

constexpr std::size_t kMostTrials = 160;  // The latest. Fitting takes their number cubed.
constexpr double kLeastRecovery = 1e-6;
constexpr double kMostMisjudged = 1.5;  // The logarithm of a price, against the mean price.

// A point's features are each layer's two shares of the forecast distortion, each layer's settings on
// their log scales, the share of zeroing, and the logarithm of the whole.
Eigen::VectorXd expected_scales(std::span<const LayerForecast> forecasts, double signal) {
  const auto layers = std::ssize(forecasts);
  const auto settings = axes_of(forecasts) * layers;
  Eigen::VectorXd scales(2 * layers + settings + 4);
  // Shares add up to 1 whatever their number, but distances between settings grow with its root.
  scales << Eigen::VectorXd::Constant(2 * layers, 0.8),
      Eigen::VectorXd::Constant(settings, 0.5 * std::sqrt(settings)), 1, 4, signal, signal / 10;
  return scales.array().log();
}

}  // namespace

Surrogate::Surrogate(std::span<const LayerForecast> forecasts, std::span<const Numbers> tried,
                     std::span<const Observation> observations)
    : forecasts_(forecasts),
      padding_(0.5 / std::ranges::max(observations, {}, &Observation::inferences).inferences()),
      recovery_(fit(tried, observations, true)),
      distortion_(fit(tried, observations, false)) {}

Eigen::MatrixXd Surrogate::features_of(std::span<const Numbers> points) const {
  const auto layers = std::ssize(forecasts_);
  const int axes = axes_of(forecasts_);
  Eigen::MatrixXd features(points.size(), (2 + axes) * layers + 2);
  for (Eigen::Index row = 0; row < features.rows(); ++row) {
    const Outlook total = total_outlook(forecasts_, points[row]);
    const double whole = padded(total.escaped + total.zeroed);
    for (Eigen::Index layer = 0; layer < layers; ++layer) {
      const int number = points[row][layer];
      features(row, 2 * layer) = forecasts_[layer][number].escaped / whole;
      features(row, 2 * layer + 1) = forecasts_[layer][number].zeroed / whole;
      const menu::Steps steps = menu::steps_of(number);
      const Eigen::Index first = 2 * layers + axes * layer;
      for (int axis = 0; axis < 3; ++axis)
        features(row, first + axis) = steps.at(axis) / (menu::kSteps.at(axis) - 1.0);
      if (axes > 3)
        features(row, first + 3) = menu::page_of(number).range_step / (menu::kRanges.size() - 1.0);
    }
    features(row, features.cols() - 2) = total.zeroed / whole;
    features(row, features.cols() - 1) = std::log(whole);
  }
  return features;
}

GaussianProcess Surrogate::fit(std::span<const Numbers> tried, std::span<const Observation> observations,
                               bool recovery) const {
  const std::size_t count = std::min(tried.size(), kMostTrials);
  GaussianProcess::Data data{features_of(tried.last(count)), Eigen::VectorXd(count),
                             Eigen::VectorXd::Zero(count)};
  // A trial that met no rare disaster looks more precise than it is, so all pool how lumpy distortion is.
  double squares = 0;
  double distortions = padding_;
  for (const Observation& seen : observations) {
    squares += seen.distortion_squares / padded(seen.distortion);
    distortions += seen.distortion / padded(seen.distortion);
  }
  for (Eigen::Index row = 0; row < data.values.size(); ++row) {
    const Outlook forecast = total_outlook(forecasts_, tried.last(count)[row]);
    const Observation& seen = observations.last(count)[row];
    if (recovery) {
      data.values[row] = std::log((seen.recovery + kLeastRecovery) / (forecast.recovery + kLeastRecovery));
      continue;
    }
    const double distortion = padded(seen.distortion);
    const double foretold = padded(forecast.escaped + forecast.zeroed);
    data.values[row] = std::log(distortion / foretold);
    data.variances[row] = squares / distortions / seen.inferences() / std::midpoint(distortion, foretold);
  }
  return GaussianProcess::fit(data, expected_scales(forecasts_, recovery ? 0.05 : 0.5));
}

std::vector<Surrogate::Belief> Surrogate::predict(std::span<const Numbers> points) const {
  const Eigen::MatrixXd features = features_of(points);
  const GaussianProcess::Belief cost = recovery_.predict(features);
  const GaussianProcess::Belief harm = distortion_.predict(features);
  std::vector<Belief> beliefs;
  for (Eigen::Index row = 0; row < features.rows(); ++row) {
    const Outlook forecast = total_outlook(forecasts_, points[row]);
    const double recovery = (forecast.recovery + kLeastRecovery) * std::exp(cost.mean[row]);
    beliefs.push_back({forecast.detection + recovery, recovery * cost.deviation[row],
                       features(row, features.cols() - 1) + harm.mean[row], harm.deviation[row]});
  }
  return beliefs;
}

std::vector<double> Surrogate::prices_at(const Numbers& point) const {
  const auto shares = 2 * std::ssize(forecasts_);
  const Eigen::MatrixXd features = features_of({&point, 1});
  const Eigen::VectorXd gradient = distortion_.mean_gradient(features.row(0));
  Eigen::VectorXd slopes = gradient.head(shares);
  for (Eigen::Index zeroed = 1; zeroed < shares; zeroed += 2) slopes[zeroed] += gradient[gradient.size() - 2];
  const double mean_slope = features.row(0).head(shares).dot(slopes);
  const double level = distortion_.predict(features).mean[0];
  std::vector<double> prices;
  for (const double slope : slopes)
    prices.push_back(std::exp(level + std::clamp(slope - mean_slope, -kMostMisjudged, kMostMisjudged)));
  return prices;
}

}  // namespace abft
