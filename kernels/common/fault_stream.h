#pragma once

#include <Random123/philox.h>

#include <cmath>

#include "kernels/common/gemm_view.h"
#include "kernels/common/number_format.h"

namespace abft {

struct FaultSettings {
  double ber = 0;
  NumberFormat format;
  std::uint64_t seed = 0;
  std::uint64_t layer_key = 0;
  std::uint32_t trial = 0;
};

// A Poisson count falls outside mean ± 9√mean (plus 40, for small means) less than once in 1e18.
ABFT_HD inline Count poisson_ceiling(double mean) { return static_cast<Count>(mean + 9 * sqrt(mean)) + 40; }

// The smallest count whose cumulative probability reaches `uniform`, in O(√mean) steps.
ABFT_HD inline Count poisson_quantile(double mean, double uniform) {
  Count count = 0;
  double probability = exp(-mean);
  if (mean > 500) {
    // exp(-mean) is close to underflow: start in the left tail, with Stirling's series for the factorial.
    const double start = floor(mean - 9 * sqrt(mean));
    const double two_pi = 6.283185307179586;
    count = static_cast<Count>(start);
    probability = exp(start * log(mean / start) + start - mean - 0.5 * log(two_pi * start) -
                      1 / (12 * start) + 1 / (360 * start * start * start));
  }
  const Count ceiling = poisson_ceiling(mean);
  double cumulative = probability;
  while (cumulative < uniform && count < ceiling) {
    ++count;
    probability *= mean / static_cast<double>(count);
    cumulative += probability;
  }
  return count;
}

// A place numbers one exposed bit of a GEMM: ((element × K + k) × 2 + is_sum) × bits + bit, with
// elements row by row. Sorted places are therefore in the order in which the operations happen.
ABFT_HD inline Count places_per_element(const GemmShape& shape, NumberFormat format) {
  return Count{2} * shape.k() * format.bits;
}

ABFT_HD inline Count places_per_gemm(const GemmShape& shape, NumberFormat format) {
  return 2 * shape.multiply_adds() * format.bits;
}

ABFT_HD inline double expected_flips(const GemmShape& shape, const FaultSettings& faults) {
  return faults.ber * static_cast<double>(places_per_gemm(shape, faults.format));
}

// The faults of one GEMM of one image. BER decides only how many places are taken from it.
class FaultStream {
 public:
  ABFT_HD FaultStream(const FaultSettings& faults, const GemmShape& shape, Index image, int gemm)
      : key_{{faults.seed, faults.layer_key}},
        image_(static_cast<std::uint64_t>(image)),
        trial_and_gemm_(std::uint64_t{faults.trial} << 32 | static_cast<std::uint32_t>(gemm)),
        places_(places_per_gemm(shape, faults.format)),
        mean_(expected_flips(shape, faults)) {}

  ABFT_HD Count count() const {
    return poisson_quantile(mean_, static_cast<double>(draw(Purpose::count, 0) >> 11) * 0x1p-53);
  }

  ABFT_HD Count place(Count index) const {
    std::uint64_t scaled = 0;
    mulhilo64(draw(Purpose::place, index), places_, &scaled);
    return scaled;
  }

 private:
  // The low half of the counter's last word. The high half is the attempt, 0 for a first computation.
  enum class Purpose : std::uint8_t { count, place };

  ABFT_HD std::uint64_t draw(Purpose purpose, Count index) const {
    const philox4x64_ctr_t counter{{index, image_, trial_and_gemm_, static_cast<std::uint64_t>(purpose)}};
    return philox4x64_R(10, counter, key_).v[0];
  }

  philox4x64_key_t key_;
  std::uint64_t image_;
  std::uint64_t trial_and_gemm_;
  Count places_;
  double mean_;
};

}  // namespace abft
