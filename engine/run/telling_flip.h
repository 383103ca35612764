#pragma once

#include "engine/run/evaluator.h"

// Finds an example for teaching: one flipped bit that changes a right answer, unless checksums catch it.
namespace abft {

struct TellingFlip {
  Index sample = 0;
  int layer = 0;
  int bit = 0;
  float value = 0;  // Of the element of Y, before the flip and after the repair.
  float repaired = 0;
  int clean = 0;  // The answers without the flip, and with it but no protection.
  int faulty = 0;

  float flipped() const { return bits_as<float>(bits_as<std::uint32_t>(value) ^ 1U << bit); }
};

// Under `block-approx`, in fp32. Unset where the first samples have none.
std::optional<TellingFlip> find_telling_flip(const Subject& subject, const Monitor& monitor = {});

}  // namespace abft
