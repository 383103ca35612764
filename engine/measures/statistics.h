#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

// Estimates means and ratios with 95% intervals, from sums that add up exactly.
namespace abft {

inline constexpr double kZ = 1.959963984540054;  // Standard errors in half a 95% interval.

// A value with its 95% interval. Both ends are NaN where the run was too small to give one.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  static Estimate without_interval(double value) { return {value, NAN, NAN}; }
  bool has_interval() const { return !std::isnan(low); }
  double reach() const { return std::max(high - value, value - low); }
};

// One score for each sample: its mean over the trials, which thus count as one cluster. The sums are of whole
// numbers, so they do not depend on the order of batches or shards.
struct Scores {
  std::int64_t count = 0;
  std::int64_t sum = 0;  // These two are of scores × trials.
  __int128_t squares = 0;

  void add(std::int64_t hits) { *this += {1, hits, __int128_t{hits} * hits}; }
  Scores& operator+=(const Scores& other) {
    return *this = {count + other.count, sum + other.sum, squares + other.squares};
  }
};

// Wilson's interval for scores in [0, 1], at the sample size that their spread is worth. Up to three hits or
// misses get a Poisson bound, as Brown, Cai and DasGupta advise, since Wilson's covers too little there.
Estimate proportion(const Scores& scores, int trials);

// The same, but where nothing failed, each trial counts as a chance to fail. That bound is for these samples.
Estimate failure_rate(const Scores& scores, int trials);

// Bonett and Price's interval for paired differences in [−1, 1].
Estimate paired_difference(const Scores& differences, int trials);

// The next three are for graded scores, each of which is a mean over a sample's many answers. `steps` make a
// score of 1, trials included. A single sample gives no interval.

// Student's interval.
Estimate graded_mean(const Scores& scores, double steps);

// For what faults add, which is often a few large amounts among many small ones. As in Fay and Feuer's
// interval, the upper end allows for one more amount of the size that makes up most of the sum.
Estimate graded_difference(const Scores& differences, double steps);

// Wilson's interval, at the sample size that the spread between the samples is worth.
Estimate graded_proportion(const Scores& scores, double steps);

// Σ amount / Σ size over batches.
struct Ratio {
  using Wide = __uint128_t;

  std::array<Wide, 6> sums{};  // Of 1, amount, size, amount², size² and amount × size.

  void add(Wide amount, Wide size) {
    *this += {{1, amount, size, amount * amount, size * size, amount * size}};
  }
  Ratio& operator+=(const Ratio& other);

  // What is known of the amounts besides their sums, in their own units.
  struct Events {
    double fixed = 0;           // The part of the total that does not depend on chance.
    double largest = 0;         // What one event that the run did not meet could have added to it.
    double least_variance = 0;  // Of the total, as the number of events implies.
    double draws = 1;           // Independent chances for an event.
  };

  // Fay and Feuer's gamma interval for a sum of events of unequal weight. Unlike Student's it holds where
  // events are rare or absent, and it tends to Student's where they are many. A single batch has none.
  Estimate estimate(const Events& events) const;
};

}  // namespace abft
