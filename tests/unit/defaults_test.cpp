// What default settings must never do to a figure.
#include <numeric>

#include "engine/config/values.h"
#include "engine/study/calibration_images.h"
#include "engine/study/report.h"
#include "engine/study/setup.h"
#include "engine/study/study.h"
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
  Study study(subject, {});
  for (const char* format : {"fp32", "int8"}) {
    for (const Method method : kMethods)
      EXPECT_LE(study.evaluate(clean(format).with_method(method)).drop.value, 0.001)
          << text_of(method) << " in " << format;
  }
  EXPECT_LE(study.evaluate(clean("fp32").with_method(Method::guarded).with_all(Field::uncorrectable, "zero"))
                .drop.value,
            0.001);
}

TEST_P(Defaults, AFixedPointFormatThatCannotHoldTheModelLosesItsAccuracy) {
  Study study(subject, {.images = 500});
  const double in_fp32 = study.evaluate(clean("fp32")).accuracy.value;
  EXPECT_NEAR(study.evaluate(clean("q8.8")).accuracy.value, in_fp32, 0.005);
  const Result narrow = study.evaluate(clean("q1.1"));
  EXPECT_LT(narrow.accuracy.value, in_fp32 - 0.2);
  EXPECT_EQ(narrow.fp32_accuracy, in_fp32);
  EXPECT_EQ(result_json(study.circumstances(), narrow)["fp32_clean_accuracy"], in_fp32);
  EXPECT_THAT(study.notes(narrow), testing::ElementsAre(testing::HasSubstr("in fp32")));
}

INSTANTIATE_TEST_SUITE_P(Demos, Defaults, testing::Values("demo:cnn", "demo:vit"));

TEST(CalibrationImages, NoOrderOfTheDataHidesAClass) {
  for (const int each : {7, 128, 640, 5000}) {
    for (const bool in_rotation : {true, false}) {
      std::vector<int> labels(Index{10} * each);
      for (int image = 0; image < std::ssize(labels); ++image)
        labels[image] = in_rotation ? image % 10 : image / each;
      for (const bool knows_labels : {true, false}) {
        std::array<int, 10> counts{};
        for (const Index image :
             calibration_images(std::ssize(labels), knows_labels ? labels : std::vector<int>(), 64))
          ++counts.at(labels[image]);
        EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 64);
        EXPECT_THAT(counts, testing::Each(testing::Ge(knows_labels ? 6 : 1))) << each << " of each class";
      }
    }
  }
  EXPECT_THAT(calibration_images(3, {}, 64), testing::ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace abft::test
