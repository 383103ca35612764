#include "engine/common/text.h"
#include "engine/measures/precision.h"
#include "engine/run/evaluator.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

class RareFailures : public testing::Test {
 protected:
  Result measure(const Config& config, const Selection& selection,
                 const EvaluatorOptions& options = {}) const {
    return Evaluator(subject, selection, options).evaluate(config);
  }

  // Of the two figures that classification has after the common ones.
  static std::pair<double, double> silent_and_flagged(const Result& result) {
    return {result.measures.estimates.at(5).value, result.measures.estimates.at(6).value};
  }

  const Subject subject = abft::Setup().open({});
};

TEST_F(RareFailures, AgreeWithPlainSampling) {
  for (const Config& config : {Config{.defaults = {Method::none, 1e-10}},
                               Config{.defaults = {Method::accurate, 1e-10}}.with_all(Field::bits, "30"),
                               Config{.defaults = {Method::none, 2e-8}}.with_all(Field::site, "weights")}) {
    const Selection selection{.samples = 1000, .trials = 100};
    const Result weighted = measure(config, selection);
    const Result plain = measure(config, selection, {.strata = false});
    ASSERT_GT(weighted.chance_of_fault, 0.02);
    EXPECT_EQ(plain.chance_of_fault, 0);
    const auto expect_agreement = [](const Estimate& one, const Estimate& other) {
      EXPECT_NEAR(one.value, other.value, std::hypot(one.reach(), other.reach()));
    };
    expect_agreement(weighted.measures[Role::sdc_rate], plain.measures[Role::sdc_rate]);
    expect_agreement(weighted.measures[Role::drop], plain.measures[Role::drop]);
    expect_agreement(weighted.overhead, plain.overhead);
    EXPECT_NEAR(weighted.tally.flips, plain.tally.flips, 4 * std::sqrt(plain.tally.flips));
    EXPECT_EQ(weighted.tally.checked, plain.tally.checked);
    if (config.defaults.method == Method::none) {
      EXPECT_GT(plain.measures[Role::sdc_rate].low, 1e-4);
    }
  }
}

TEST_F(RareFailures, CostTheSameAtAnyBerAndScaleWithIt) {
  std::vector<std::pair<double, Count>> found;
  for (const double ber : {1e-13, 1e-18}) {
    Evaluator evaluator(subject, {.samples = 1000});
    const Result result = evaluator.evaluate({.defaults = {Method::none, ber}});
    found.emplace_back(result.measures[Role::sdc_rate].value / ber, evaluator.layers_run());
  }
  EXPECT_GT(found[0].first, 0);
  EXPECT_NEAR(found[1].first / found[0].first, 1, 0.01);
  EXPECT_EQ(found[0].second, found[1].second);
}

TEST_F(RareFailures, IncludeTheHarmThatProtectionDoesWithoutFaults) {
  const Config harsh = Config{.defaults = {Method::range, 1e-15}}.with_all(Field::range, "0.3");
  const double without_faults =
      measure(harsh.with_all(Field::ber, "0"), {.samples = 200}).measures[Role::sdc_rate].value;
  const Estimate rate = measure(harsh, {.samples = 200}).measures[Role::sdc_rate];
  EXPECT_GT(without_faults, 0.01);
  EXPECT_NEAR(rate.value, without_faults, 1e-6);
  EXPECT_GT(rate.reach(), 0.01);
}

TEST_F(RareFailures, HaveABoundThatMoreTrialsTighten) {
  for (const double ber : {1e-12, 1e-8}) {
    const Config exact{.defaults = {.method = Method::tmr, .ber = ber}};
    const Estimate few = measure(exact, {.samples = 64}).measures[Role::sdc_rate];
    const Estimate many = measure(exact, {.samples = 64, .trials = 50}).measures[Role::sdc_rate];
    ASSERT_EQ(many.value, 0);
    EXPECT_LT(many.high, few.high / 4);
    EXPECT_GT(many.high, 0);
  }
}

TEST_F(RareFailures, DoNotDependOnDetailsOrLogits) {
  const Config config{.defaults = {Method::none, 1e-11}};
  Evaluator evaluator(subject, {.samples = 500}, {.threads = 1, .keep_logits = true});
  const Result detailed = evaluator.advance(std::vector<Request>{{config, true}}, 500).front();
  EXPECT_EQ(detailed.measures[Role::sdc_rate].value,
            measure(config, {.samples = 500}).measures[Role::sdc_rate].value);
  EXPECT_FALSE(detailed.surveys.empty());
}

TEST_F(RareFailures, AreSilentUnlessTheProtectionKnewOfThem) {
  const auto rates = [&](const Config& config) {
    const Result result = measure(config, {.samples = 256});
    const auto [silent, flagged] = silent_and_flagged(result);
    EXPECT_GT(silent + flagged, 0.05);
    EXPECT_DOUBLE_EQ(silent + flagged, result.measures[Role::sdc_rate].value);
    return std::pair(silent, flagged);
  };
  const Config config{.defaults = {Method::none, 1e-7}};
  EXPECT_EQ(rates(config).second, 0);
  // Exact checksums see every error, so what they let through is what they gave up on.
  const auto [silent, flagged] = rates(config.with_method(Method::accurate));
  EXPECT_LT(silent, flagged / 10);
}

TEST(Precision, IsReachedByANarrowIntervalOrByOneUnderTheLimit) {
  EXPECT_TRUE((Precision{0.1}.is_reached({1e-6, 0.92e-6, 1.09e-6})));
  EXPECT_FALSE((Precision{0.1}.is_reached({1e-6, 0.8e-6, 1.2e-6})));
  EXPECT_FALSE((Precision{0.1}.is_reached({0, 0, 1e-6})));
  EXPECT_TRUE((Precision{0.1, 2e-6}.is_reached({0, 0, 1e-6})));
  EXPECT_FALSE((Precision{0.1, 1e-9}.is_reached({1e-6, 0.8e-6, 1.2e-6})));
  EXPECT_EQ((Precision{{}, 1e-9}.is_under_limit({1e-6, 0.8e-6, 1.2e-6})), false);
  EXPECT_EQ((Precision{{}, 1e-6}.is_under_limit({1e-6, 0.8e-6, 1.2e-6})), std::nullopt);
  EXPECT_DOUBLE_EQ(fit_of({1e-12}, 100).value, 360);
}

TEST(Text, ShowsSmallRatesInScientificNotation) {
  EXPECT_EQ(rate_text(1.1e-5), "1.1e-5");
  EXPECT_EQ(rate_text(0.012), "1.20%");
  EXPECT_EQ(rate_interval_text(0, 3.7e-6), "0 to 3.7e-6");
  EXPECT_EQ(rate_interval_text(5e-4, 2e-3), "0.05% to 0.20%");
}

}  // namespace
}  // namespace abft::test
