#include "engine/numerics/mutators.h"

#include "kernels/common/number_format.h"

namespace abft::numerics {
namespace {

constexpr int kLongestChain = 10;  // A longer one drifts to the extremes, and stays there.

Count code_of(double x, bool in_double) { return in_double ? bits_as<Count>(x) : encode({}, x); }
double value_of(Count code, bool in_double) {
  return in_double ? bits_as<double>(code) : decode({}, static_cast<std::uint32_t>(code));
}

}  // namespace

double mutated(double x, bool in_double, Mutator mutator, std::mt19937_64& random) {
  const int mantissa_bits = in_double ? 52 : 23;
  const int exponent_bits = in_double ? 11 : 8;
  const int sign_bit = mantissa_bits + exponent_bits;
  const Count mantissa = (Count{1} << mantissa_bits) - 1;
  const Count exponent = ((Count{1} << exponent_bits) - 1) << mantissa_bits;
  const auto from = [&](int lowest, int highest) -> Count {
    return lowest + random() % (highest - lowest + 1);
  };
  Count code = code_of(x, in_double);
  const auto add_within = [&](Count field, Count amount, bool subtract) {
    code = (code & ~field) | ((subtract ? (code & field) - amount : (code & field) + amount) & field);
  };
  switch (mutator) {
    case Mutator::bitflip_s:
      code ^= from(0, 1) << sign_bit;
      break;
    case Mutator::bitflip_e:
      code ^= Count{1} << from(mantissa_bits, sign_bit - 1);
      break;
    case Mutator::bitflip_m:
      code ^= Count{1} << from(0, mantissa_bits - 1);
      break;
    case Mutator::add_e:
    case Mutator::sub_e:
      add_within(exponent, from(1, 32) << mantissa_bits, mutator == Mutator::sub_e);
      break;
    case Mutator::add_m:
    case Mutator::sub_m:
      add_within(mantissa, (Count{1} << from(1, 33)) - 1, mutator == Mutator::sub_m);
      break;
    case Mutator::random_bit:
      const Count bit = from(0, sign_bit - 1);
      code = (code & ~(Count{1} << bit)) | from(0, 1) << bit;
  }
  return value_of(code, in_double);
}

std::vector<double> mutated_inputs(const Domain& domain, bool in_double, double start, int count,
                                   std::mt19937_64& random) {
  std::vector<double> inputs{start};
  while (std::ssize(inputs) < count) {
    const double parent = inputs.size() % kLongestChain == 1 ? start : inputs.back();
    const double child = mutated(parent, in_double, static_cast<Mutator>(random() % kMutators), random);
    if (child != parent && domain.contains(child)) inputs.push_back(child);
  }
  return inputs;
}

std::int64_t rank_of(double x, bool in_double) {
  const auto magnitude = static_cast<std::int64_t>(code_of(std::abs(x), in_double));
  return x < 0 ? -magnitude : magnitude;
}

double at_rank(std::int64_t rank, bool in_double) {
  return (rank < 0 ? -1 : 1) * value_of(std::abs(rank), in_double);
}

}  // namespace abft::numerics
