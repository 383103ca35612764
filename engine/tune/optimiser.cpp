#include "engine/tune/optimiser.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>
#include <set>

#include "engine/tune/surrogate.h"

namespace abft {
namespace {

// The overhead that is worth paying for one unit less of distortion, as natural logarithms. A
// stricter target than the usual one raises the highest, and so do dearer repairs.
constexpr double kLowestRate = -12;
constexpr double kHighestRate = 6;
// Trials aim at losses between these shares of the allowed one.
constexpr double kSafestAim = 0.15;
constexpr double kBoldestAim = 1.6;
constexpr double kLeastShareOfBudget = 0.7;
constexpr double kMostShareOfBudget = 1.05;
constexpr std::array kSharesInReserve{0.6, 0.3, 0.1};  // Of the distortion of the safest trial.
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

std::vector<Rung> rungs_of(std::span<const Numbers> points, std::span<const Surrogate::Belief> beliefs) {
  std::vector<Rung> rungs;
  for (const Surrogate::Belief& belief : beliefs)
    rungs.push_back({choices_of(points[rungs.size()]), belief.overhead, std::exp(belief.log_distortion)});
  return rungs;
}

}  // namespace

Optimiser::Optimiser(std::vector<LayerForecast> forecasts, const Settings& settings)
    : forecasts_(std::move(forecasts)),
      settings_(settings),
      highest_rate_(kHighestRate + std::log(settings.dearness) +
                    std::max(0.0, std::log(Settings().allowed_loss / settings.allowed_loss))) {
  for (const LayerForecast& forecast : forecasts_) {
    Numbers open;
    for (int number = 0; number < std::ssize(forecast); ++number) {
      if (forecast[number].open) open.push_back(number);
    }
    std::set<int> shortlist;
    for (int step = 0; step <= 4 * (highest_rate_ - kLowestRate); ++step) {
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
  // Steps of the golden ratio cover the range evenly, however many trials there will be.
  const double place = std::fmod(0.6 + static_cast<double>(tried_.size()) * std::numbers::phi, 1);
  // How much loss a distortion brings: the usual ratio at first, and then what the trials show.
  double losses = 0.8 * 3 * settings_.allowed_loss;
  double distortions = 3 * settings_.allowed_loss;
  double foretold = distortions;
  for (std::size_t trial = 0; trial < tried_.size(); ++trial) {
    losses += observations_[trial].loss;
    distortions += observations_[trial].distortion;
    foretold += total_outlook(forecasts_, tried_[trial]).distortion();
  }
  if (settings_.most_overhead) {
    return distortions / foretold *
           distortion_within(*settings_.most_overhead *
                             std::lerp(kLeastShareOfBudget, kMostShareOfBudget, place));
  }
  return settings_.allowed_loss * kSafestAim * std::pow(kBoldestAim / kSafestAim, place) /
         std::clamp(losses / distortions, 0.25, settings_.most_loss_per_distortion);
}

// The lowest forecast distortion that so much overhead buys, allowing for how the trials' costs have
// differed.
double Optimiser::distortion_within(double overhead) const {
  double seen = 1e-9;
  double foretold = 1e-9;
  for (std::size_t trial = 0; trial < tried_.size(); ++trial) {
    seen += observations_[trial].recovery;
    foretold += total_outlook(forecasts_, tried_[trial]).recovery;
  }
  const std::vector<double> prices(2 * forecasts_.size(), 1);
  double low = 1e-6;
  double high = 10;
  while (high > 1.05 * low) {
    const double middle = std::sqrt(low * high);
    const Outlook total = total_outlook(forecasts_, cheapest_within(middle, prices));
    (total.detection + total.recovery * seen / foretold <= overhead ? high : low) = middle;
  }
  return high;
}

// At a given rate of exchange each layer can choose by itself, so this bisects the rate.
Numbers Optimiser::cheapest_within(double distortion, std::span<const double> prices) const {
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
  double high = highest_rate_;
  while (high - low > 0.01) (choose_at((low + high) / 2) <= distortion ? high : low) = (low + high) / 2;
  choose_at(high);
  return numbers;
}

// Each move takes one setting of one layer a step further.
Numbers Optimiser::neighbour_of(Numbers numbers, int moves, std::mt19937_64& random) const {
  const int pages = menu::steps_of(static_cast<int>(forecasts_.front().size()) - 1)[3] + 1;
  for (; moves > 0; --moves) {
    int& number = numbers[random() % numbers.size()];
    menu::Steps steps = menu::steps_of(number);
    const std::size_t axis = random() % axes_of(forecasts_);
    const int last = (axis == 3 ? pages : menu::kSteps.at(axis)) - 1;
    steps.at(axis) = std::clamp(steps.at(axis) + (random() % 2 == 0 ? 1 : -1), 0, last);
    const bool stays_unchecked = axis == 3 && number == menu::page_of(number).unchecked();
    number = stays_unchecked ? menu::pages()[steps[3]].unchecked() : menu::number_of(steps);
  }
  return numbers;
}

// The best points under shaken prices, and neighbours of those and of the incumbent.
std::vector<Numbers> Optimiser::candidates(const Numbers& incumbent, double distortion,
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
    found.push_back(neighbour_of(index % 2 == 0 ? incumbent : found[random() % kPricedCandidates],
                                 1 + index % 3, random));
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
  if (tried_.empty()) return choices_of(cheapest_within(aim, std::vector<double>(2 * forecasts_.size(), 1)));
  const Surrogate surrogate(forecasts_, tried_, observations_);
  const std::vector<Surrogate::Belief> known = surrogate.predict(tried_);
  const double limit = std::log(surrogate.padded(aim));
  const std::vector<std::size_t> best = front_of(rungs_of(tried_, known));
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

Ladder Optimiser::front() const {
  std::vector<Numbers> points = tried_;
  double safest = std::numeric_limits<double>::infinity();
  for (const Numbers& point : tried_)
    safest = std::min(safest, total_outlook(forecasts_, point).distortion());
  for (const double share : kSharesInReserve)
    points.push_back(cheapest_within(share * safest, std::vector<double>(2 * forecasts_.size(), 1)));
  const std::vector<Rung> rungs =
      rungs_of(points, Surrogate(forecasts_, tried_, observations_).predict(points));
  Ladder ladder;
  for (const std::size_t place : front_of(rungs)) ladder.push_back(rungs[place]);
  return ladder;
}

double Optimiser::distortion_believed_of(const Choices& choices) const {
  Numbers numbers;
  std::ranges::transform(choices, std::back_inserter(numbers), menu::nearest_to);
  return std::exp(Surrogate(forecasts_, tried_, observations_).predict({&numbers, 1}).front().log_distortion);
}

}  // namespace abft
