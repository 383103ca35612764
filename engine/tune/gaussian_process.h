#pragma once

#include <Eigen/Cholesky>

// Lets the optimiser learn where the forecast is wrong.
namespace abft {

// Regression under the kernel  offset² + signal² · exp(−½ Σ ((x − x′) / length)²),  with noise on each value.
class GaussianProcess {
 public:
  static constexpr double kOffset = 1;  // The spread of the unknown constant level.

  struct Data {
    Eigen::MatrixXd points;  // A row for each.
    Eigen::VectorXd values;
    Eigen::VectorXd variances;  // What is known of each value's noise; the common noise comes on top.
  };
  struct Belief {
    Eigen::VectorXd mean;
    Eigen::VectorXd deviation;  // Of the function, without noise.
  };

  // `scales` are logarithms: of each dimension's length, then of the signal, then of the common noise.
  GaussianProcess(const Data& data, const Eigen::VectorXd& scales);

  // With the most probable scales, under a standard normal prior around `expected`.
  static GaussianProcess fit(const Data& data, const Eigen::VectorXd& expected);

  Belief predict(const Eigen::MatrixXd& points) const;
  Eigen::VectorXd mean_gradient(const Eigen::RowVectorXd& point) const;
  double log_likelihood() const { return log_likelihood_; }
  Eigen::VectorXd log_likelihood_gradient() const;  // By scale.

 private:
  // The kernel without its offset, between the data (rows) and other scaled points (columns).
  Eigen::MatrixXd smooth_kernel(const Eigen::MatrixXd& scaled) const;

  Eigen::VectorXd inverse_lengths_;
  double signal_variance_;
  double noise_variance_;
  Eigen::MatrixXd scaled_;
  Eigen::MatrixXd smooth_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
  Eigen::VectorXd weights_;
  double log_likelihood_;
};

}  // namespace abft
