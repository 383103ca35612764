#include "engine/tune/optimiser.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>
#include <set>

#include "engine/tune/surrogate.h"

namespace abft {
namespace {

// The overhead that is worth paying for one unit less of distortion, as natural logarithms.
constexpr double kLowestRate = -12;
constexpr double kHighestRate = 6;
// Trials aim at drops between these shares of the allowed one.
constexpr double kSafestAim = 0.15;
constexpr double kBoldestAim = 1.6;
constexpr int kPricedCandidates = 64;
constexpr int kNeighbours = 192;

int best_of(std::span<const int> numbers, const LayerForecast& forecast, double escaped_price,
            double zeroed_price) {
  int best = numbers.front();
  double lowest = std::numeric_limits<double>::infinity();
  for (const int number : numbers) {
    const Outlook& outlook = forecast[number];
    const double bill = outlook.detection + outlook.recovery + escaped_price * outlook.escaped +
                        zeroed_price * outlook.zeroed;
    if (bill >= lowest) continue;
    lowest = bill;
    best = number;
  }
  return best;
}

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double expected_improvement(double gain, double deviation) {
  const double z = gain / deviation;
  return gain * normal_below(z) + deviation * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

std::vector<std::size_t> front_of(const std::vector<Surrogate::Belief>& beliefs) {
  std::vector<std::size_t> order(beliefs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t trial) { return beliefs[trial].log_distortion; });
  std::vector<std::size_t> front;
  for (const std::size_t trial : order) {
    if (front.empty() || beliefs[trial].overhead < beliefs[front.back()].overhead) front.push_back(trial);
  }
  return front;
}

Choices choices_of(const Optimiser::Numbers& numbers) {
  Choices choices;
  std::ranges::transform(numbers, std::back_inserter(choices), menu::choice_of);
  return choices;
}

}  // namespace

Optimiser::Optimiser(std::vector<LayerForecast> forecasts, const Settings& settings)
    : forecasts_(std::move(forecasts)), settings_(settings) {
  for (LayerForecast& forecast : forecasts_) {
    forecast[menu::kUnchecked].open = settings.may_leave_unchecked;
    Numbers open;
    for (int number = 0; number < std::ssize(forecast); ++number) {
      if (forecast[number].open) open.push_back(number);
    }
    std::set<int> shortlist;
    for (int step = 0; step <= 4 * (kHighestRate - kLowestRate); ++step) {
      const double rate = std::exp(kLowestRate + step / 4.0);
      for (const double tilt : {0.2, 0.5, 1.0, 2.0, 5.0})
        shortlist.insert(best_of(open, forecast, rate, rate * tilt));
    }
    shortlists_.emplace_back(shortlist.begin(), shortlist.end());
  }
}

void Optimiser::tell(const Choices& choices, const Observation& observation) {
  std::ranges::transform(choices, std::back_inserter(tried_.emplace_back()), menu::nearest_to);
  observations_.push_back(observation);
}

double Optimiser::distortion_to_aim_at() const {
  // How much drop a distortion brings: the usual ratio at first, and then what the trials show.
  double drops = 0.8 * 3 * settings_.allowed_drop;
  double distortions = 3 * settings_.allowed_drop;
  for (const Observation& seen : observations_) {
    drops += seen.drop;
    distortions += seen.distortion;
  }
  // Steps of the golden ratio cover the range evenly, however many trials there will be.
  const double place = std::fmod(0.6 + static_cast<double>(tried_.size()) * std::numbers::phi, 1);
  return settings_.allowed_drop * kSafestAim * std::pow(kBoldestAim / kSafestAim, place) /
         std::clamp(drops / distortions, 0.25, 1.2);
}

Optimiser::Numbers Optimiser::best_uniform(double distortion) const {
  Numbers all(forecasts_.front().size());
  std::iota(all.begin(), all.end(), 0);
  std::erase(all, menu::kUnchecked);
  const int best = std::ranges::min(all, {}, [&](int number) {
    const Outlook total = total_outlook(forecasts_, Numbers(forecasts_.size(), number));
    return std::tuple(!total.open, std::max(total.escaped + total.zeroed, distortion),
                      total.detection + total.recovery);
  });
  Numbers uniform(forecasts_.size(), best);
  return uniform;
}

// At a given rate of exchange each layer can choose by itself, so this bisects the rate.
Optimiser::Numbers Optimiser::cheapest_within(double distortion, std::span<const double> prices) const {
  Numbers numbers(forecasts_.size());
  const auto choose_at = [&](double log_rate) {
    const double rate = std::exp(log_rate);
    double total = 0;
    for (std::size_t layer = 0; layer < numbers.size(); ++layer) {
      numbers[layer] = best_of(shortlists_[layer], forecasts_[layer], rate * prices[2 * layer],
                               rate * prices[2 * layer + 1]);
      const Outlook& outlook = forecasts_[layer][numbers[layer]];
      total += prices[2 * layer] * outlook.escaped + prices[2 * layer + 1] * outlook.zeroed;
    }
    return total;
  };
  double low = kLowestRate;
  double high = kHighestRate;
  while (high - low > 0.01) (choose_at((low + high) / 2) <= distortion ? high : low) = (low + high) / 2;
  choose_at(high);
  return numbers;
}

// The best points under shaken prices, and neighbours of those and of the incumbent.
std::vector<Optimiser::Numbers> Optimiser::candidates(const Numbers& incumbent, double distortion,
                                                      std::span<const double> prices) const {
  std::seed_seq seed{settings_.seed, std::uint64_t{tried_.size()}};
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  std::vector<Numbers> found;
  for (int index = 0; index < kPricedCandidates; ++index) {
    const double shake = 0.6 * index / kPricedCandidates;
    std::vector<double> shaken(prices.begin(), prices.end());
    for (double& price : shaken) price *= std::exp(shake * normal(random));
    found.push_back(cheapest_within(distortion * std::exp(-shake * std::abs(normal(random))), shaken));
  }
  for (int index = 0; index < kNeighbours; ++index) {
    Numbers neighbour = index % 2 == 0 ? incumbent : found[random() % kPricedCandidates];
    for (int moves = 1 + index % 3; moves > 0; --moves) {
      int& number = neighbour[random() % neighbour.size()];
      menu::Steps steps = menu::steps_of(number);
      const std::size_t axis = random() % axes_of(forecasts_);
      steps.at(axis) =
          std::clamp(steps.at(axis) + (random() % 2 == 0 ? 1 : -1), 0, menu::kSteps.at(axis) - 1);
      const bool stays_unchecked = axis == 3 && number % menu::kPage == menu::kUnchecked;
      number = menu::number_of(steps) + (stays_unchecked ? 1 : 0);
    }
    found.push_back(std::move(neighbour));
  }
  // Many choices come to the same, such as any two blocks that cover the layer. Their forecasts give them
  // away.
  const auto signature = [&](const Numbers& numbers) {
    const Outlook total = total_outlook(forecasts_, numbers);
    return std::array{total.detection, total.recovery, total.escaped, total.zeroed};
  };
  std::set<std::array<double, 4>> known;
  for (const Numbers& numbers : tried_) known.insert(signature(numbers));
  std::erase_if(found, [&](const Numbers& numbers) {
    return !total_outlook(forecasts_, numbers).open || !known.insert(signature(numbers)).second;
  });
  if (found.empty()) found.push_back(incumbent);
  return found;
}

Choices Optimiser::ask() const {
  const double aim = distortion_to_aim_at();
  if (tried_.empty()) return choices_of(best_uniform(aim));
  const Surrogate surrogate(forecasts_, tried_, observations_);
  const std::vector<Surrogate::Belief> known = surrogate.predict(tried_);
  const double limit = std::log(surrogate.padded(aim));
  const std::vector<std::size_t> best = front_of(known);
  std::size_t incumbent = best.front();
  for (const std::size_t trial : best) {
    if (known[trial].log_distortion <= limit) incumbent = trial;
  }

  const std::vector<Numbers> points =
      candidates(tried_[incumbent], aim, surrogate.prices_at(tried_[incumbent]));
  std::vector<double> scores;
  for (const Surrogate::Belief& belief : surrogate.predict(points)) {
    const double room = (limit - belief.log_distortion) / belief.log_distortion_deviation;
    // Until some trial is feasible, only the chance of that counts.
    scores.push_back(known[incumbent].log_distortion > limit
                         ? room
                         : normal_below(room) *
                               expected_improvement(known[incumbent].overhead - belief.overhead,
                                                    belief.overhead_deviation));
  }
  return choices_of(points[std::ranges::max_element(scores) - scores.begin()]);
}

std::vector<std::size_t> Optimiser::front() const {
  return front_of(Surrogate(forecasts_, tried_, observations_).predict(tried_));
}

}  // namespace abft
