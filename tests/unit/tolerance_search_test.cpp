// The search for the tolerable BER, on curves whose crossing is known.
#include <random>

#include "engine/run/setup.h"
#include "engine/run/tolerance_finder.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

// In each round, a sample changes its answer from a BER of its own on. Where `gains` is above 0, that many
// changes for each loss come on top, half of them for the better, as close calls do in a real network. Then
// nine in ten changes fall on the close fifth of the samples.
class KnownCurve {
 public:
  KnownCurve(double truth, double allowed, double steepness, double gains, Index samples,
             std::mt19937& random)
      : truth_(truth), steepness_(steepness), random_(random) {
    const double changes = allowed * (1 + gains);
    changes_ =
        gains > 0 ? std::array{changes * 0.9 / 0.2, changes * 0.1 / 0.8} : std::array{changes, changes};
    std::bernoulli_distribution is_close(0.2);
    std::bernoulli_distribution is_gain(gains / 2 / (1 + gains));
    for (Index sample = 0; sample < samples; ++sample)
      samples_.emplace_back(is_close(random) ? Closeness::close : Closeness::clear, is_gain(random) ? -1 : 1);
  }

  DropCurve curve() {
    const auto measure = [this](double ber, const Portion& portion) {
      const double hazard = -std::log1p(-changes_.at(static_cast<std::size_t>(portion.closeness)));
      const double chance = -std::expm1(-hazard * std::pow(ber / truth_, steepness_));
      PortionResult result{.overhead = {std::log(ber), 0, 0}};
      for (Index sample = portion.first_sample; sample < portion.first_sample + portion.samples; ++sample) {
        Sample& one = samples_[sample];
        if (one.closeness != portion.closeness) continue;
        double& draw = one.draws.at(portion.round);
        if (draw == 0) draw = (static_cast<double>(random_()) + 1) / 0x1p32;
        result.losses.push_back(draw <= chance ? one.loss : 0);
      }
      samples_run_ += std::ssize(result.losses);
      return result;
    };
    return {measure, std::ssize(samples_), 1e-10, 1e-13, 1e-2};
  }

  Index samples_run() const { return samples_run_; }

 private:
  struct Sample {
    Closeness closeness;
    int loss;
    std::array<double, 8> draws{};  // By round.
  };

  double truth_;
  double steepness_;
  std::mt19937& random_;
  std::array<double, 2> changes_{};  // At the true BER, by group.
  std::vector<Sample> samples_;
  Index samples_run_ = 0;
};

TEST(ToleranceSearch, ItsIntervalCoversTheTruthAndIsAsNarrowAsPromised) {
  constexpr int kRuns = 200;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests have to repeat.
  for (const auto& [allowed, steepness, gains, samples] : {std::tuple{0.01, 1.0, 0.0, 10'000},
                                                           {0.01, 3.0, 2.0, 10'000},
                                                           {0.05, 2.0, 0.5, 10'000},
                                                           {0.01, 1.0, 1.0, 500},
                                                           {0.01, 1.3, 3.0, 8000},
                                                           {0.01, 5.0, 0.0, 10000}}) {
    SCOPED_TRACE(testing::PrintToString(std::tuple(allowed, steepness, gains, samples)));
    int covered = 0;
    int precise = 0;
    Index samples_run = 0;
    for (int run = 0; run < kRuns; ++run) {
      const double truth = std::pow(10, std::uniform_real_distribution(-11.0, -5.0)(random));
      KnownCurve known(truth, allowed, steepness, gains, samples, random);
      const Tolerated found = search_tolerance(known.curve(), allowed);
      const Estimate& ber = found.tolerance.ber;
      covered += ber.low <= truth && truth <= ber.high ? 1 : 0;
      precise += found.tolerance.is_within(kTolerancePrecision) ? 1 : 0;
      samples_run += known.samples_run();
      ASSERT_NEAR(found.overhead.value, std::log(ber.value), 1e-9);
    }
    EXPECT_GE(covered, 0.91 * kRuns);
    if (samples < 10'000) continue;
    EXPECT_GE(precise, 0.95 * kRuns);
    EXPECT_LT(samples_run / kRuns, 1.2 * samples);
  }
}

TEST(ToleranceSearch, OneGroupGivesThePlainInterval) {
  Losses group{.largest_step = 1};
  Scores all;
  for (int sample = 0; sample < 1000; ++sample) {
    const int loss = sample < 24 ? 1 : sample < 35 ? -1 : 0;
    group.add(loss);
    all.add(loss);
  }
  for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high})
    EXPECT_NEAR(drop_over(std::array{group, Losses{.share = 0}}, 1000).*end, paired_difference(all, 1).*end,
                1e-12);
}

TEST(ToleranceSearch, SaysWhereTheCrossingIsBeyondAllBers) {
  for (const auto& [drop, text] : {std::pair{0, "> 0.01"}, {1, "< 1e-13"}}) {
    const auto measure = [lost = drop](double /*ber*/, const Portion& portion) {
      return PortionResult{
          std::vector<double>(portion.closeness == Closeness::clear ? portion.samples : 0, lost)};
    };
    EXPECT_EQ(search_tolerance({measure, 10'000, 1e-10, 1e-13, 1e-2}, 0.01).tolerance.text(), text);
  }
}

TEST(ToleranceSearch, GivesTheSameAloneAndBesideOthers) {
  const Subject subject = abft::Setup{{"demo:cnn"}}.open({});
  const std::vector<Config> configs{{.defaults = {Method::none}}, {.defaults = {Method::range}}};
  const Selection some{7, 300};
  const Tolerated together = ToleranceFinder(subject, some, {.threads = 3}).find(configs, 0.1).back();
  const Tolerated alone =
      ToleranceFinder(subject, some, {.threads = 1}).find({&configs.back(), 1}, 0.1).front();
  EXPECT_EQ(together.tolerance.ber.value, alone.tolerance.ber.value);
  EXPECT_EQ(together.overhead.value, alone.overhead.value);
}

TEST(ToleranceSearch, HoldsWithOtherFaults) {
  Evaluator evaluator(abft::Setup{{"demo:cnn"}}.open({}), {});
  const Config config{.defaults = {Method::none}};
  const Estimate ber =
      ToleranceFinder(evaluator.subject(), {}).find({&config, 1}, 0.05).front().tolerance.ber;
  const auto drop_at = [&](double own) {
    return evaluator.evaluate({.seed = 2, .defaults = {Method::none, own}}).measures[Role::drop].value;
  };
  EXPECT_LT(drop_at(ber.low), 0.05);
  EXPECT_GT(drop_at(ber.high), 0.05);
}

}  // namespace
}  // namespace abft::test
