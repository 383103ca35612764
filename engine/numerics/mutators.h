#pragma once

#include <random>

#include "engine/numerics/operators.h"

// Derives new test inputs from old ones, by changing their bits.
namespace abft::numerics {

// GPU-NBDetect's: s is the sign, e the exponent and m the mantissa.
enum class Mutator : std::uint8_t { bitflip_s, bitflip_e, bitflip_m, add_e, add_m, sub_e, sub_m, random_bit };
inline constexpr int kMutators = 8;

// A field wraps around within its own bits.
double mutated(double x, bool in_double, Mutator mutator, std::mt19937_64& random);

// `start`, and then chains of mutations of it that stay in the domain.
std::vector<double> mutated_inputs(const Domain& domain, bool in_double, double start, int count,
                                   std::mt19937_64& random);

// Neighbouring numbers have neighbouring ranks.
std::int64_t rank_of(double x, bool in_double);
double at_rank(std::int64_t rank, bool in_double);

}  // namespace abft::numerics
