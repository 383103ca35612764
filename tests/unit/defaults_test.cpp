// What default settings must never do to a figure.
#include <numeric>

#include "engine/config/values.h"
#include "engine/results/report.h"
#include "engine/run/calibration_samples.h"
#include "engine/run/evaluator.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

class Defaults : public testing::TestWithParam<const char*> {
 protected:
  static Config clean(const char* format) {
    return Config{.defaults = {Method::none, 0}}.with_all(Field::format, format);
  }

  const Subject subject = abft::Setup{{GetParam()}}.open({});
};

TEST_P(Defaults, NoMethodHarmsANetworkWithoutFaults) {
  Evaluator evaluator(subject, {});
  for (const char* format : {"fp32", "int8"}) {
    for (const Method method : kMethods)
      EXPECT_LE(evaluator.evaluate(clean(format).with_method(method)).measures[Role::drop].value, 0.001)
          << text_of(method) << " in " << format;
  }
  for (const Method method : {Method::range, Method::guarded}) {
    for (const UncorrectableInfo& action : kUncorrectableTable) {
      const Config config = clean("fp32").with_method(method).with_all(Field::uncorrectable, action.name);
      EXPECT_LE(evaluator.evaluate(config).measures[Role::drop].value, 0.001)
          << text_of(method) << ", " << action.name;
    }
  }
}

TEST_P(Defaults, GuardedIsAsAccurateAsTheRangeTestWhereFaultsRepeat) {
  Evaluator evaluator(subject, {.samples = 500});
  for (const char* site : {"weights", "inputs"}) {
    const auto accuracy_of = [&](Method method) {
      return evaluator.evaluate(Config{.defaults = {method, 1e-5}}.with_all(Field::site, site))
          .measures[Role::quality]
          .value;
    };
    EXPECT_LT(accuracy_of(Method::none), accuracy_of(Method::range) - 0.1) << site;
    EXPECT_GE(accuracy_of(Method::guarded), accuracy_of(Method::range) - 0.01) << site;
  }
}

TEST_P(Defaults, AFixedPointFormatThatCannotHoldTheModelLosesItsAccuracy) {
  Evaluator evaluator(subject, {.samples = 500});
  const double in_fp32 = evaluator.evaluate(clean("fp32")).measures[Role::quality].value;
  EXPECT_NEAR(evaluator.evaluate(clean("q8.8")).measures[Role::quality].value, in_fp32, 0.005);
  const Result narrow = evaluator.evaluate(clean("q1.1"));
  EXPECT_LT(narrow.measures[Role::quality].value, in_fp32 - 0.2);
  EXPECT_EQ(narrow.measures[Role::fp32_quality].value, in_fp32);
  EXPECT_EQ(result_json(evaluator.run_info(), narrow)["fp32_clean_accuracy"], in_fp32);
  EXPECT_THAT(evaluator.notes(narrow), testing::ElementsAre(testing::HasSubstr("in fp32")));
}

INSTANTIATE_TEST_SUITE_P(Demos, Defaults, testing::Values("demo:cnn", "demo:vit"));

TEST(CalibrationImages, NoOrderOfTheDataHidesAClass) {
  for (const int each : {7, 128, 640, 5000}) {
    for (const bool in_rotation : {true, false}) {
      std::vector<int> labels(Index{10} * each);
      for (int sample = 0; sample < std::ssize(labels); ++sample)
        labels[sample] = in_rotation ? sample % 10 : sample / each;
      for (const bool knows_labels : {true, false}) {
        std::array<int, 10> counts{};
        for (const Index sample :
             calibration_samples(std::ssize(labels), knows_labels ? labels : std::vector<int>(), 64))
          ++counts.at(labels[sample]);
        EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 64);
        EXPECT_THAT(counts, testing::Each(testing::Ge(knows_labels ? 6 : 1))) << each << " of each class";
      }
    }
  }
  EXPECT_THAT(calibration_samples(3, {}, 64), testing::ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace abft::test
