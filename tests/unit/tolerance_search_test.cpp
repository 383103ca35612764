// The search for the tolerable BER, on curves whose crossing is known.
#include "engine/run/tolerance_search.h"

#include <random>

#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

// Each sample changes its answer from a BER of its own on. Where `gains` is above 0, that many changes for
// each loss come on top, half of them for the better, as near ties do in a real network.
class KnownCurve {
 public:
  KnownCurve(double truth, double allowed, double steepness, double gains, Index samples,
             std::mt19937& random) {
    std::weibull_distribution changing(steepness,
                                       truth / std::pow(-std::log(1 - allowed * (1 + gains)), 1 / steepness));
    std::bernoulli_distribution is_gain(gains / 2 / (1 + gains));
    for (Index sample = 0; sample < samples; ++sample)
      changes_.emplace_back(changing(random), is_gain(random) ? -1 : 1);
  }

  DropCurve curve() {
    const auto measure = [this](double ber, Index first, Index samples) {
      Scores lost;
      for (const auto& [from, loss] : std::span(changes_).subspan(first, samples))
        lost.add(from < ber ? loss : 0);
      samples_run_ += samples;
      return DropCurve::Block{{paired_difference(lost, 1), samples}, {std::log(ber), 0, 0}};
    };
    return {measure, std::ssize(changes_), 1e-10, 1e-13, 1e-2};
  }

  Index samples_run() const { return samples_run_; }

 private:
  std::vector<std::pair<double, int>> changes_;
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

TEST(ToleranceSearch, PoolsBlocksAsIfTheyWereOne) {
  const std::array<Scores, 3> blocks{{{64, 0, 0}, {128, -1, 5}, {800, 12, 30}}};
  std::vector<DropOfPart> parts;
  Scores all;
  for (const Scores& block : blocks) {
    parts.push_back({paired_difference(block, 1), block.count});
    all += block;
  }
  for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high})
    EXPECT_NEAR(pooled_drop(parts).*end, paired_difference(all, 1).*end, 1e-4);
}

TEST(ToleranceSearch, SaysWhereTheCrossingIsBeyondAllBers) {
  for (const auto& [drop, text] : {std::pair{0, "> 0.01"}, {1, "< 1e-13"}}) {
    const auto measure = [lost = drop](double /*ber*/, Index /*first*/, Index samples) {
      return DropCurve::Block{{paired_difference({samples, lost * samples, lost * samples}, 1), samples}};
    };
    EXPECT_EQ(search_tolerance({measure, 10'000, 1e-10, 1e-13, 1e-2}, 0.01).tolerance.text(), text);
  }
}

TEST(ToleranceSearch, HoldsWithOtherFaults) {
  Evaluator evaluator(abft::Setup{{"demo:cnn"}}.open({}), {});
  const Config config{.defaults = {Method::none}};
  const Estimate ber = ToleranceFinder(evaluator.subject(), {}).find(config, 0.05).tolerance.ber;
  const auto drop_at = [&](double own) {
    return evaluator.evaluate({.seed = 2, .defaults = {Method::none, own}}).measures[Role::drop].value;
  };
  EXPECT_LT(drop_at(ber.low), 0.05);
  EXPECT_GT(drop_at(ber.high), 0.05);
}

}  // namespace
}  // namespace abft::test
