#include "kernels/cpu/exponentials.h"

#include <cmath>
#include <numbers>

#include "tests/conformance/fixture.h"

namespace abft::test {
namespace {

TEST(Exponentials, GeluFollowsItsFormulaOverAllMagnitudes) {
  std::vector<float> values{0, INFINITY, -INFINITY, NAN};
  for (int step = -200; step < 380; ++step)
    values.push_back((step % 2 == 0 ? 1.0F : -1.0F) * std::pow(10.0F, static_cast<float>(step) / 10));
  std::vector<float> found(values.size());
  simd::gelu(values, found.data());
  for (std::size_t place = 0; const double x : values) {
    const double expected =
        x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    EXPECT_TRUE(matches(found[place++], expected, 1e-6 * std::abs(expected) + 1e-8)) << x;
  }
}

TEST(Exponentials, SoftmaxPassesOverWhatIsMaskedAndSpreadsWhatIsNot) {
  for (const float wild : {NAN, INFINITY, 3e38F}) {
    std::vector<float> scores(21, wild);
    for (int place = 1; place < 20; ++place)
      scores[place] = place == 3 ? -INFINITY : 2 * std::log(static_cast<float>(place));
    std::vector<float> unmasked = scores;
    simd::softmax(scores, {1, 20}, 0.5);
    for (int place = 0; place < 21; ++place)
      EXPECT_NEAR(scores[place], place == 3 || place == 20 ? 0 : place / 187.0, 1e-7) << wild;
    simd::softmax(unmasked, {0, 20}, 0.5);
    EXPECT_TRUE(matches(unmasked[0], std::isfinite(wild) ? 1 : NAN, 0));
    EXPECT_TRUE(matches(unmasked[5], std::isfinite(wild) ? 0 : NAN, 0));
  }
}

}  // namespace
}  // namespace abft::test
