// Each 95% interval has to hold the truth in about 95 runs of 100.
#include <random>

#include "engine/results/report.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::Lt;

double coverage_of(std::span<const Estimate> estimates, double truth) {
  constexpr double kRoundOff = 1e-12;
  const auto covers = [&](const Estimate& one) {
    return one.low - kRoundOff <= truth && truth <= one.high + kRoundOff;
  };
  return static_cast<double>(std::ranges::count_if(estimates, covers)) /
         static_cast<double>(estimates.size());
}

double simulated_coverage(double truth, const std::function<Estimate(std::mt19937&)>& run) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests have to repeat.
  std::vector<Estimate> estimates(1000);
  std::ranges::generate(estimates, [&] { return run(random); });
  return coverage_of(estimates, truth);
}

TEST(Coverage, OfAccuracyAndDropWhereTrialsOfAnImageAreAlike) {
  constexpr int kTrials = 5;
  const auto scores = [](std::mt19937& random, bool lost) {
    Scores all;
    for (int sample = 0; sample < 200; ++sample) {
      const bool easy = std::bernoulli_distribution(0.8)(random);
      const int right = std::binomial_distribution(kTrials, easy ? 0.9 : 0.1)(random);
      all.add(lost ? (easy ? kTrials : 0) - right : right);
    }
    return all;
  };
  const auto about_95 = AllOf(Gt(0.93), Lt(0.985));
  EXPECT_THAT(
      simulated_coverage(0.74, [&](auto& random) { return proportion(scores(random, false), kTrials); }),
      about_95);
  EXPECT_THAT(simulated_coverage(
                  0.06, [&](auto& random) { return paired_difference(scores(random, true), kTrials); }),
              about_95);
}

// Plain Wilson intervals cover 84% of runs that expect 0.17 events.
TEST(Coverage, OfTheSdcRateAndDropWhereFewImagesChange) {
  constexpr int kSamples = 256;
  for (const double expected : {0.02, 0.17, 0.5, 1.0, 2.0, 5.0, 20.0}) {
    const double rate = expected / kSamples;
    const auto changed = [&](std::mt19937& random) {
      const int count = std::binomial_distribution(kSamples, rate)(random);
      return Scores{kSamples, count, count};
    };
    EXPECT_GT(simulated_coverage(rate, [&](auto& random) { return proportion(changed(random), 1); }), 0.92)
        << expected;
    EXPECT_GT(simulated_coverage(rate, [&](auto& random) { return paired_difference(changed(random), 1); }),
              0.92)
        << expected;
  }
}

TEST(Coverage, OfTheOverheadWhereOneAlarmInTwentyCostsFiftyTimesMore) {
  for (const int batches : {2, 16}) {
    for (const double alarms : {0.05, 1.0, 10.0, 100.0, 10'000.0}) {
      const auto run = [&](std::mt19937& random) {
        Ratio ratio;
        for (int batch = 0; batch < batches; ++batch) {
          const int cheap = std::poisson_distribution(0.95 * alarms / batches)(random);
          const int dear = std::poisson_distribution(0.05 * alarms / batches)(random);
          ratio.add(1000 + cheap + 50 * dear, 1);
        }
        return ratio.estimate({.fixed = 1000.0 * batches, .largest = 50, .draws = 1e6});
      };
      const double coverage = simulated_coverage(1000 + (0.95 + 0.05 * 50) * alarms / batches, run);
      EXPECT_GT(coverage, 0.93) << alarms << " alarms in " << batches << " batches";
      if (alarms > 1000 && batches > 2) {
        EXPECT_LT(coverage, 0.985);
      }
    }
  }
}

// The truth is the mean over all seeds, whose own error is a small part of one run's.
class OverSeeds {
 public:
  OverSeeds(Config config, Index samples) {
    std::vector<Request> requests;
    for (config.seed = 1; config.seed <= kSeeds; ++config.seed) requests.push_back({config});
    results_ = Evaluator(abft::Setup().open({}), {.samples = samples}).advance(requests, samples);
  }

  double mean(const std::function<double(const Result&)>& of) const {
    double sum = 0;
    for (const Result& result : results_) sum += of(result);
    return sum / kSeeds;
  }

  // Of a measure, or else of the overhead.
  double coverage(std::optional<Role> role = {}) const {
    const auto figure_of = [&](const Result& result) {
      return role ? result.measures[*role] : result.overhead;
    };
    std::vector<Estimate> estimates;
    estimates.reserve(kSeeds);
    for (const Result& result : results_) estimates.push_back(figure_of(result));
    return coverage_of(estimates, mean([&](const Result& result) { return figure_of(result).value; }));
  }

 private:
  static constexpr unsigned kSeeds = 240;

  std::vector<Result> results_;
};

TEST(Coverage, OfEveryFigureOfTheEngineOverSeeds) {
  for (const auto& [method, ber, site, samples] : {std::tuple{Method::block_approx, 1e-10, "operations", 256},
                                                   {Method::accurate, 1e-11, "operations", 256},
                                                   {Method::guarded, 1e-7, "inputs", 64},
                                                   {Method::block_accurate, 1e-7, "operations", 32},
                                                   {Method::none, 1e-9, "operations", 64},
                                                   {Method::none, 1e-15, "operations", 256}}) {
    const OverSeeds runs(Config{.defaults = {method, ber}}.with_all(Field::site, site), samples);
    // Of 240 runs at 95%, under 91% are covered about one time in two hundred.
    for (const auto figure :
         std::to_array<std::optional<Role>>({Role::quality, Role::drop, Role::sdc_rate, {}}))
      EXPECT_GE(runs.coverage(figure), 0.91) << "BER " << ber << " in the " << site;
  }
}

TEST(Coverage, OfTheOverheadIsNoWiderThanNeededWhereAlarmsAreMany) {
  const OverSeeds runs({.defaults = {Method::accurate, 1e-8}}, 192);
  const double mean = runs.mean([](const Result& run) { return run.overhead.value; });
  const double spread =
      std::sqrt(runs.mean([&](const Result& run) { return std::pow(run.overhead.value - mean, 2); }));
  EXPECT_GE(runs.coverage(), 0.9);
  EXPECT_LT(runs.mean([](const Result& run) { return run.overhead.high - run.overhead.low; }),
            1.5 * 2 * 1.96 * spread);
}

TEST(Coverage, ASingleBatchGivesTheOverheadNoInterval) {
  const Subject subject = abft::Setup().open({});
  const Result result =
      Evaluator(subject, {.samples = subject.info().batch}).evaluate({.defaults = {.ber = 1e-6}});
  EXPECT_FALSE(result.overhead.has_interval());
  const Json json = summary_json(result, subject.info());
  EXPECT_TRUE(json["overhead_low"].is_null() && json["overhead_high"].is_null());
  EXPECT_FALSE(estimate_in(json, "overhead").has_interval());
  EXPECT_TRUE(estimate_in(json, "drop").has_interval());
}

}  // namespace
}  // namespace abft::test
