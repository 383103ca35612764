#pragma once

#include <algorithm>

namespace abft {

// A value with its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  double reach() const { return std::max(high - value, value - low); }
};

// One score for each image: its mean over the trials, which thus count as one cluster.
struct Scores {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double score) {
    ++count;
    sum += score;
    squares += score * score;
  }
};

// Wilson's interval for scores in [0, 1], at the sample size that their spread is worth.
Estimate proportion(const Scores& scores, int trials);

// Bonett and Price's interval for paired differences in [−1, 1].
Estimate paired_difference(const Scores& differences);

// Σ amount / Σ size over batches, with Student's interval.
class Ratio {
 public:
  void add(double amount, double size);
  Estimate estimate() const;

 private:
  double batches_ = 0;
  double amounts_ = 0;
  double sizes_ = 0;
  double amount_squares_ = 0;
  double size_squares_ = 0;
  double products_ = 0;
};

}  // namespace abft
