#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace abft {

// A value with its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  double reach() const { return std::max(high - value, value - low); }
};

// One score for each image: its mean over the trials, which thus count as one cluster. The sums are of whole
// numbers, so they do not depend on the order of batches or shards.
struct Scores {
  std::int64_t count = 0;
  std::int64_t sum = 0;  // These two are of scores × trials.
  std::int64_t squares = 0;

  void add(std::int64_t hits) { *this += {1, hits, hits * hits}; }
  Scores& operator+=(const Scores& other) {
    return *this = {count + other.count, sum + other.sum, squares + other.squares};
  }
};

// Wilson's interval for scores in [0, 1], at the sample size that their spread is worth.
Estimate proportion(const Scores& scores, int trials);

// Bonett and Price's interval for paired differences in [−1, 1].
Estimate paired_difference(const Scores& differences, int trials);

// Σ amount / Σ size over batches, with Student's interval.
struct Ratio {
  using Wide = __uint128_t;

  std::array<Wide, 6> sums{};  // Of 1, amount, size, amount², size² and amount × size.

  void add(Wide amount, Wide size) {
    *this += {{1, amount, size, amount * amount, size * size, amount * size}};
  }
  Ratio& operator+=(const Ratio& other);
  Estimate estimate() const;
};

}  // namespace abft
