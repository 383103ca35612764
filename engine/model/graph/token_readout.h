#pragma once

#include "engine/model/torch.h"

// Reduces a language model's logits on their own device, since a window has tens of millions of them.
namespace abft {

// A clean pass's probabilities, against which other passes over the same windows get their KL divergence.
struct Expectation {
  at::Tensor probabilities;  // In bf16, which halves the memory. A row for each position.
  at::Tensor entropies;      // From those rounded weights, so that equal logits diverge by exactly 0.
};

// From windows × tokens × vocabulary to a TokenSummary for each position but the last. `expected` may be
// null, and so may `record`, which is filled in.
at::Tensor summarise_tokens(const at::Tensor& logits, const at::Tensor& tokens, const Expectation* expected,
                            Expectation* record);

}  // namespace abft
