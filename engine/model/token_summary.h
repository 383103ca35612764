#pragma once

#include <cstdint>

namespace abft {

// What a pass keeps of a language model's logits at one position. These, for all positions but the last, are
// a window's outputs.
struct TokenSummary {
  // In nats. Faults can make a loss as large as they like, and logits that are not finite get this one.
  static constexpr float kWorstLoss = 100;

  float top = 0;         // The likeliest token, or −1 where the logits are not finite.
  float loss = 0;        // −log of the probability of the token that does come next.
  float divergence = 0;  // KL(clean ‖ this), or 0 where the pass was not compared.
};

inline constexpr int kValuesInSummary = sizeof(TokenSummary) / sizeof(float);

}  // namespace abft
