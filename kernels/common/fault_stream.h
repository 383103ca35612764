#pragma once

#include <Random123/philox.h>

#include <cmath>

#include "kernels/common/fault_model.h"

// Draws faults from a counter-based stream, so that they depend on neither threads nor methods.
namespace abft {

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

// In one GEMM. Those on bits that are not chosen are drawn too, and then dropped.
ABFT_HD inline double expected_draws(const GemmShape& shape, const FaultSettings& faults) {
  return faults.ber * static_cast<double>(exposure_of(shape, faults).places());
}

// The faults of one GEMM of one sample. Attempt 0 is its first computation.
class FaultStream {
 public:
  enum class Purpose : std::uint8_t { count, place, gemm, recomputation, check, first_fault, first_bit };

  ABFT_HD FaultStream(const FaultSettings& faults, Index sample, int gemm, std::uint32_t attempt = 0)
      : key_{{faults.seed, faults.layer_key}},
        sample_(static_cast<std::uint64_t>(sample)),
        trial_(faults.trial),
        gemm_(static_cast<std::uint32_t>(gemm)),
        attempt_(attempt),
        ber_(faults.ber),
        one_per_sample_(faults.one_per_sample),
        conditioning_(faults.conditioning) {}

  // BER decides only how many places are taken from the stream.
  ABFT_HD Count count(const Exposure& exposure, int gemms = 1) const {
    if (conditioning_.stratum == Stratum::fault_free) return 0;
    if (!one_per_sample_) {
      // No draw comes before the first fault, and those after it are as ever.
      const double first = first_fault();
      const double length = ber_ * static_cast<double>(exposure.places());
      if (first >= length) return 0;
      return (first >= 0 ? 1 : 0) +
             poisson_quantile(length - larger(first, 0.0), uniform(counter(Purpose::count, 0), key_));
    }
    FaultStream first = *this;
    first.gemm_ = 0;
    const bool exposed = exposure.units > 0 && exposure.chosen_in_step() != 0;
    return exposed && attempt_ == 0 && first.below(gemms, Purpose::gemm, 0) == gemm_ ? 1 : 0;
  }

  ABFT_HD Count place(const Exposure& exposure, Count index) const {
    Count drawn = below(exposure.places(), Purpose::place, index);
    while (one_per_sample_ && !exposure.is_chosen(drawn))
      drawn = below(exposure.places(), Purpose::place, ++index);
    if (index == 0 && first_fault() >= 0) {
      const double share = spread(Purpose::first_bit, kBitStride, key_.v[0], trial_, sample_);
      drawn +=
          static_cast<Count>(share * static_cast<double>(exposure.per_step())) - drawn % exposure.per_step();
    }
    return drawn;
  }

  // The distance to the next fault, in places.
  ABFT_HD double gap(Purpose purpose, Count index) const {
    return ber_ > 0 ? exponential(counter(purpose, index), key_) / ber_ : INFINITY;
  }

 private:
  // Roberts's R2 sequence, in units of 2^−64.
  static constexpr std::uint64_t kPlaceStride = 0xC13FA9A902A6328F;
  static constexpr std::uint64_t kBitStride = 0x91E10DA5C79E7B1C;

  // Uniform for any one sample, but even over consecutive ones, so that each layer and bit gets its share.
  ABFT_OUT_OF_LINE static double spread(Purpose purpose, std::uint64_t stride, std::uint64_t seed,
                                        std::uint32_t trial, std::uint64_t sample) {
    const std::uint64_t shift = draw({{0, 0, trial, static_cast<std::uint64_t>(purpose)}}, {{seed, 0}});
    return static_cast<double>((shift + stride * sample) >> 11) * 0x1p-53;
  }

  // How far the inference's first fault lies from the start of this GEMM. Negative where nothing is forced.
  ABFT_HD double first_fault() const {
    if (conditioning_.stratum != Stratum::faulty) return -1;
    const double share = spread(Purpose::first_fault, kPlaceStride, key_.v[0], trial_, sample_);
    const double earlier_gemms = static_cast<double>(attempt_) * conditioning_.gemms + gemm_;
    return -log1p(-share * conditioning_.chance_of_fault) - conditioning_.layer_start -
           earlier_gemms * conditioning_.gemm_length;
  }

  ABFT_HD philox4x64_ctr_t counter(Purpose purpose, Count index) const {
    return {{index, sample_, std::uint64_t{trial_} << 32 | gemm_,
             std::uint64_t{attempt_} << 32 | static_cast<std::uint64_t>(purpose)}};
  }
  ABFT_HD static std::uint64_t draw(philox4x64_ctr_t at, philox4x64_key_t key) {
    return philox4x64_R(10, at, key).v[0];
  }
  ABFT_HD static double uniform(philox4x64_ctr_t at, philox4x64_key_t key) {
    return static_cast<double>(draw(at, key) >> 11) * 0x1p-53;
  }
  ABFT_OUT_OF_LINE static double exponential(philox4x64_ctr_t at, philox4x64_key_t key) {
    return -log(1 - uniform(at, key));
  }
  ABFT_HD Count below(Count limit, Purpose purpose, Count index) const {
    std::uint64_t scaled = 0;
    mulhilo64(draw(counter(purpose, index), key_), limit, &scaled);
    return scaled;
  }

  philox4x64_key_t key_;
  std::uint64_t sample_;
  std::uint32_t trial_;
  std::uint32_t gemm_;
  std::uint32_t attempt_;
  double ber_;
  bool one_per_sample_;
  Conditioning conditioning_;
};

// Places that were drawn and sorted beforehand.
struct SortedPlaces {
  const Count* next = nullptr;
  const Count* end = nullptr;
  Count origin = 0;

  ABFT_HD Count offset() const { return next == end ? ~Count{0} : *next - origin; }
  ABFT_HD void advance() { ++next; }

  // Those from `place` on, with that as their origin.
  ABFT_HD SortedPlaces from(Count place) const { return {first_not_below(next, end, place), end, place}; }
};

// The places of one recomputation or check, drawn in rising order so that they need no memory.
class FreshPlaces {
 public:
  ABFT_HD FreshPlaces(const FaultStream& stream, FaultStream::Purpose purpose, Count subject)
      : stream_(stream), purpose_(purpose), index_(subject << 26) {
    advance();
  }

  ABFT_HD Count offset() const { return static_cast<Count>(smaller(position_, 0x1p62)) - origin; }
  ABFT_HD void advance() { position_ += stream_.gap(purpose_, index_++); }

  Count origin = 0;

 private:
  FaultStream stream_;
  FaultStream::Purpose purpose_;
  Count index_;
  double position_ = 0;
};

}  // namespace abft
