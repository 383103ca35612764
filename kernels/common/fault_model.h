#pragma once

#include "kernels/common/fault_site.h"
#include "kernels/common/gemm_view.h"
#include "kernels/common/number_format.h"
#include "kernels/common/systolic_array.h"

// Which bits of a GEMM are exposed, and what a fault does to them.
namespace abft {

struct FaultKind {
  enum class Effect : std::uint8_t { flip, stuck_at_0, stuck_at_1 };

  Effect effect = Effect::flip;
  int width = 1;  // The bit that is hit, and those above it.

  auto operator<=>(const FaultKind&) const = default;
};

// In qI.F the integer bits stand for the exponent. An integer is all mantissa, but for its sign.
struct BitChoice {
  std::uint32_t listed = ~0U;
  bool sign = false;
  bool exponent = false;
  bool mantissa = false;

  ABFT_HD std::uint32_t in(Encoding encoding) const {
    const std::uint32_t top = 1U << (encoding.bits - 1);
    const std::uint32_t fraction =
        encoding.kind == Encoding::Kind::wrapping ? top - 1 : (1U << encoding.fraction_bits) - 1;
    return (listed & (top | (top - 1))) | (sign ? top : 0) | (exponent ? (top - 1) & ~fraction : 0) |
           (mantissa ? fraction : 0);
  }
  auto operator<=>(const BitChoice&) const = default;
};

struct FaultModel {
  FaultSite site = kFaultSites.front().value;
  FaultKind kind;
  BitChoice bits;
  bool faulty_checks = false;

  auto operator<=>(const FaultModel&) const = default;
};

// Where most inferences meet no fault, those that meet none and those that meet some are sampled apart.
enum class Stratum : std::uint8_t { all, fault_free, faulty };

// An inference's draws are a Poisson process along all of its GEMMs, laid end to end in the order of layers,
// runs and GEMMs. Lengths along it are in expected draws.
struct Conditioning {
  Stratum stratum = Stratum::all;
  int gemms = 1;  // In each run of this layer.
  double layer_start = 0;
  double gemm_length = 0;
  double chance_of_fault = 0;  // In the whole inference.
};

struct FaultSettings {
  double ber = 0;
  NumberFormat format;
  std::uint64_t seed = 0;
  std::uint64_t layer_key = 0;
  std::uint32_t trial = 0;
  FaultModel model;
  Scales scales;
  bool one_per_sample = false;  // With a BER of 0.
  Conditioning conditioning;
  BrokenElements broken;  // Their faults are permanent, and so are not drawn.

  ABFT_HD bool any() const { return ber > 0 || one_per_sample; }
};

ABFT_HD inline std::uint32_t with_fault(FaultKind kind, std::uint32_t code, std::uint32_t mask) {
  if (kind.effect == FaultKind::Effect::flip) return code ^ mask;
  return kind.effect == FaultKind::Effect::stuck_at_0 ? code & ~mask : code | mask;
}

// faulty − value, where a fault hits the bits in `mask`.
ABFT_OUT_OF_LINE inline double fault_error(Encoding encoding, FaultKind kind, double value,
                                           std::uint32_t mask) {
  const std::uint32_t code = encode(encoding, value);
  const std::uint32_t faulty = with_fault(kind, code, mask);
  return faulty == code ? 0 : decode(encoding, faulty) - decode(encoding, code);
}

// The faulty value itself. Adding the error to a float would lose a result that is far smaller than it.
ABFT_HD inline double faulty_value(Encoding encoding, FaultKind kind, double value, std::uint32_t mask) {
  if (encoding.kind == Encoding::Kind::saturating) return value + fault_error(encoding, kind, value, mask);
  return decode(encoding, with_fault(kind, encode(encoding, value), mask));
}

struct Word {
  Encoding encoding{Encoding::Kind::floating, 0, 0};  // Without bits, the word is not exposed.
  std::uint32_t chosen = 0;

  Word() = default;
  ABFT_HD Word(Encoding held_as, BitChoice bits) : encoding(held_as), chosen(bits.in(held_as)) {}

  // What a fault at one bit hits: nothing, if that bit is not chosen.
  ABFT_HD std::uint32_t mask_at(int bit, FaultKind kind) const {
    return static_cast<std::uint32_t>((chosen >> bit & 1) * ((Count{1} << kind.width) - 1) << bit);
  }

  // What faults at all chosen bits hit together.
  ABFT_HD std::uint32_t whole_mask(FaultKind kind) const {
    std::uint32_t mask = 0;
    for (int above = 0; above < kind.width; ++above) mask |= chosen << above;
    return mask;
  }
};

// A place numbers one exposed bit: by unit, then step, then the term's bits and the running sum's. Sorted
// places are therefore in the order in which things happen.
//   target           unit            steps
//   result           element of Y    K, or 1 where only the finished sum is hit
//   stored weight    row of W        K
//   operand          value of X, and then of W if that is an activation
struct Exposure {
  Count units = 1;
  Count steps = 1;
  Word term;
  Word sum;

  ABFT_HD Count per_step() const { return term.encoding.bits + sum.encoding.bits; }
  ABFT_HD Count per_unit() const { return steps * per_step(); }
  ABFT_HD Count places() const { return units * per_unit(); }
  ABFT_HD Count chosen_in_step() const { return Count{sum.chosen} << term.encoding.bits | term.chosen; }
  ABFT_HD bool is_chosen(Count place) const { return (chosen_in_step() >> place % per_step() & 1) != 0; }
};

ABFT_HD inline Exposure exposure_of(const GemmShape& shape, const FaultSettings& faults) {
  const FaultSite site = faults.model.site;
  const auto word = [&](Encoding encoding) { return Word(encoding, faults.model.bits); };
  const auto m = static_cast<Count>(shape.m);
  const auto k = static_cast<Count>(shape.k());
  if (site.target == FaultSite::Target::stored_weight)
    return {shape.fixed_weight ? m : 0, k, word(faults.format.weight(faults.scales)), {}};
  if (site.target == FaultSite::Target::operand) {
    return {shape.input_values() + (shape.fixed_weight ? 0 : m * k),
            1,
            word(faults.format.input(faults.scales)),
            {}};
  }
  return {m * shape.n(), site.hits_every_step ? k : 1,
          site.hits_products ? word(faults.format.product(faults.scales)) : Word(),
          site.hits_sums ? word(faults.format.sum(faults.scales)) : Word()};
}

// Calls visit(step, is_sum, mask) for each word that is hit in one unit, and returns the number of faults.
// `places` rise, and `offset()` is from the unit's first.
template <class Places, class Visit>
ABFT_HD Count for_each_hit(const Exposure& exposure, FaultKind kind, Places& places, Visit visit) {
  const auto term_bits = static_cast<Count>(exposure.term.encoding.bits);
  Count faults = 0;
  while (places.offset() < exposure.per_unit()) {
    const Count step = places.offset() / exposure.per_step();
    const bool is_sum = places.offset() - step * exposure.per_step() >= term_bits;
    const Count first = step * exposure.per_step() + (is_sum ? term_bits : 0);
    const Word& word = is_sum ? exposure.sum : exposure.term;
    std::uint32_t mask = 0;
    for (; places.offset() - first < static_cast<Count>(word.encoding.bits); places.advance()) {
      const std::uint32_t hit = word.mask_at(static_cast<int>(places.offset() - first), kind);
      mask = kind.effect == FaultKind::Effect::flip ? mask ^ hit : mask | hit;
      faults += hit != 0 ? 1 : 0;
    }
    if (mask != 0) visit(static_cast<Index>(step), is_sum, mask);
  }
  return faults;
}

// What one fault adds to the sum of a unit's terms. A running sum includes the errors before it.
template <class Terms>
ABFT_HD double error_of_hit(const Exposure& exposure, FaultKind kind, Terms& terms, double earlier,
                            Index step, bool is_sum, std::uint32_t mask) {
  return is_sum ? fault_error(exposure.sum.encoding, kind, terms.sum_through(step) + earlier, mask)
                : fault_error(exposure.term.encoding, kind, terms.term(step), mask);
}

// What all faults of one unit add to it.
template <class Places, class Terms>
ABFT_HD double error_of_sum(const Exposure& exposure, FaultKind kind, Places& places, Terms terms,
                            Count& faults) {
  double error = 0;
  faults += for_each_hit(exposure, kind, places, [&](Index step, bool is_sum, std::uint32_t mask) {
    error += error_of_hit(exposure, kind, terms, error, step, is_sum, mask);
  });
  return error;
}

}  // namespace abft
