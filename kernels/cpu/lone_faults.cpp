#include "kernels/cpu/lone_faults.h"

#include <array>
#include <bit>

#include "kernels/common/inject.h"
#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/lone_faults.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::HWY_NAMESPACE {

// In doubles, whose divisions the compiler vectorises. Below 2^53 they are exact.
void decode_places(std::span<const Count> places, Exposure exposure, double n, LoneFaults::Decoded decoded) {
  const auto per_unit = static_cast<double>(exposure.per_unit());
  const auto per_step = static_cast<double>(exposure.per_step());
  for (std::size_t index = 0; index < places.size(); ++index) {
    const auto place = static_cast<double>(static_cast<Index>(places[index]));
    const double unit = std::floor(place / per_unit);
    const double row = std::floor(unit / n);
    const double offset = place - unit * per_unit;
    const double step = std::floor(offset / per_step);
    decoded.rows[index] = static_cast<int>(row);
    decoded.columns[index] = static_cast<int>(unit - row * n);
    decoded.steps[index] = static_cast<int>(step);
    decoded.bits[index] = static_cast<int>(offset - step * per_step);
  }
}

}  // namespace abft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {

HWY_EXPORT(decode_places);

namespace {

constexpr std::size_t kTogether = 256;
constexpr Count kCountersPerFault = 32;

}  // namespace

bool LoneFaults::occur_in(const LayerJob& job) {
  const Exposure exposure = job.exposure();
  return job.runs() == 1 && !job.faults.broken.any() && job.faults.model.site.allows_lone_patches &&
         exposure.places() < Count{1} << 53 &&
         expected_draws(job.shape(), job.faults) < static_cast<double>(exposure.units);
}

std::size_t LoneFaults::patch(const GemmJob& job, std::span<Count> places) {
  const Exposure exposure = job.layer.exposure();
  const std::size_t count = places.size();
  const Gemm gemm = job.gemm;  // A copy, which no store to a counter can change.
  const Count n = gemm.shape.n();
  fields_.resize(4 * count);
  const Decoded decoded{fields_.data(), &fields_[count], &fields_[2 * count], &fields_[3 * count]};
  ABFT_DISPATCH(decode_places)(places, exposure, static_cast<double>(n), decoded);

  // Elements that share a counter only take the slower way.
  hits_.assign(std::bit_ceil(smaller(exposure.units, kCountersPerFault * count)), 0);
  const auto hits_of = [=, hits = hits_.data(), last = hits_.size() - 1](std::size_t fault) -> std::uint8_t& {
    return hits[(decoded.rows[fault] * n + decoded.columns[fault]) & last];
  };
  for (std::size_t fault = 0; fault < count; ++fault) {
    std::uint8_t& hits = hits_of(fault);
    hits = static_cast<std::uint8_t>(hits << 1 | 1);
    __builtin_prefetch(&gemm.output(decoded.rows[fault], decoded.columns[fault]));
  }

  std::size_t others = 0;
  for (std::size_t first = 0; first < count; first += kTogether) {
    std::array<int, kTogether> terms;
    std::array<int, kTogether> sums;
    std::size_t lone_terms = 0;
    std::size_t lone_sums = 0;
    for (std::size_t fault = first; fault < smaller(first + kTogether, count); ++fault) {
      const std::size_t lone = hits_of(fault) == 1 ? 1 : 0;
      const std::size_t in_sum = decoded.bits[fault] >= exposure.term.encoding.bits ? 1 : 0;
      terms[lone_terms] = sums[lone_sums] = static_cast<int>(fault);
      places[others] = places[fault];
      lone_terms += lone & (1 - in_sum);
      lone_sums += lone & in_sum;
      others += 1 - lone;
    }
    patch_all(job, decoded, std::span(sums).first(lone_sums), true);
    patch_all(job, decoded, std::span(terms).first(lone_terms), false);
  }
  return others;
}

[[gnu::flatten]] void LoneFaults::patch_all(const GemmJob& job, Decoded decoded, std::span<const int> faults,
                                            bool in_sums) {
  const FaultSettings settings = job.layer.faults;
  const Exposure exposure = job.layer.exposure();
  operations_.resize(kTogether);
  values_.resize(kTogether);
  for (simd::Operation* operation = operations_.data(); const int fault : faults) {
    // NaN stays NaN whatever is added to it, so the shortest sum will do.
    const bool is_lost = std::isnan(job.gemm.output(decoded.rows[fault], decoded.columns[fault]));
    *operation++ = {decoded.rows[fault], decoded.columns[fault], is_lost ? 0 : decoded.steps[fault]};
  }
  (in_sums ? simd::running_sums : simd::terms)(job.gemm, std::span(operations_).first(faults.size()),
                                               values_.data());

  const Word word = in_sums ? exposure.sum : exposure.term;
  const int first_bit = in_sums ? exposure.term.encoding.bits : 0;
  const int last_step = job.gemm.shape.k() - 1;
  Count flips = 0;
  for (const double* value = values_.data(); const int fault : faults) {
    const std::uint32_t mask = word.mask_at(decoded.bits[fault] - first_bit, settings.model.kind);
    float& output = job.gemm.output(decoded.rows[fault], decoded.columns[fault]);
    const bool in_result = in_sums && decoded.steps[fault] == last_step && mask != 0;
    output = as_output(settings,
                       in_result ? faulty_value(word.encoding, settings.model.kind, output, mask)
                                 : output + fault_error(word.encoding, settings.model.kind, *value, mask));
    ++value;
    flips += mask != 0 ? 1 : 0;
  }
  job.layer.tally->flips += flips;
}

}  // namespace abft
#endif
