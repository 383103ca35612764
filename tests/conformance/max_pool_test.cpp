#include "kernels/cpu/max_pool.h"

#include <cmath>

#include "tests/conformance/fixture.h"

namespace abft::test {
namespace {

TEST(MaxPool, PassesOnNanAndInfinityFromAnyPlaceInItsWindow) {
  constexpr int kChannels = 19;
  const Axis side = Axis::of(2, 2, 2);
  for (const float wild : {NAN, INFINITY}) {
    for (int place = 0; place < 4 * kChannels; ++place) {
      std::vector<float> x(std::size_t{4} * kChannels, -3);
      x[place] = wild;
      std::vector<float> y(kChannels);
      simd::max_pool(x.data(), side, side, kChannels, y.data());
      for (int channel = 0; channel < kChannels; ++channel)
        ASSERT_TRUE(matches(y[channel], channel == place % kChannels ? wild : -3, 0)) << place;
    }
  }
}

}  // namespace
}  // namespace abft::test
