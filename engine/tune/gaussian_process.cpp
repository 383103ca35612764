#include "engine/tune/gaussian_process.h"

#include <nlopt.h>

#include <memory>
#include <numbers>

namespace abft {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Bounds on the scales keep the noise clear of round-off, so that repeated points still factorise.
constexpr double kFarthestFromPrior = 4;
constexpr int kMostSteps = 25;

struct Fit {
  const GaussianProcess::Data& data;
  const VectorXd& expected;
};

double log_posterior(unsigned size, const double* scales, double* gradient, void* context) {
  const Fit& fit = *static_cast<const Fit*>(context);
  const VectorXd tried = VectorXd::Map(scales, size);
  const GaussianProcess process(fit.data, tried);
  const VectorXd from_prior = tried - fit.expected;
  if (gradient) VectorXd::Map(gradient, size) = process.log_likelihood_gradient() - from_prior;
  return process.log_likelihood() - from_prior.squaredNorm() / 2;
}

}  // namespace

GaussianProcess::GaussianProcess(const Data& data, const VectorXd& scales)
    : inverse_lengths_((-scales.head(data.points.cols())).array().exp()),
      signal_variance_(std::exp(2 * scales[data.points.cols()])),
      noise_variance_(std::exp(2 * scales[data.points.cols() + 1])),
      scaled_(data.points * inverse_lengths_.asDiagonal()),
      smooth_(smooth_kernel(scaled_)) {
  MatrixXd covariance = smooth_.array() + kOffset * kOffset;
  covariance.diagonal().array() += data.variances.array() + noise_variance_;
  factor_.compute(covariance);
  weights_ = factor_.solve(data.values);
  log_likelihood_ = -data.values.dot(weights_) / 2 - factor_.matrixLLT().diagonal().array().log().sum() -
                    static_cast<double>(weights_.size()) * std::log(2 * std::numbers::pi) / 2;
}

GaussianProcess GaussianProcess::fit(const Data& data, const VectorXd& expected) {
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> search(
      nlopt_create(NLOPT_LD_LBFGS, expected.size()), nlopt_destroy);
  Fit fit{data, expected};
  const VectorXd lowest = expected.array() - kFarthestFromPrior;
  const VectorXd highest = expected.array() + kFarthestFromPrior;
  nlopt_set_max_objective(search.get(), log_posterior, &fit);
  nlopt_set_lower_bounds(search.get(), lowest.data());
  nlopt_set_upper_bounds(search.get(), highest.data());
  nlopt_set_maxeval(search.get(), kMostSteps);
  nlopt_set_ftol_abs(search.get(), 1e-2);
  VectorXd scales = expected;
  double reached = 0;
  nlopt_optimize(search.get(), scales.data(), &reached);  // However it ends, it leaves usable scales.
  return {data, scales};
}

MatrixXd GaussianProcess::smooth_kernel(const MatrixXd& scaled) const {
  MatrixXd exponent = scaled_ * scaled.transpose();
  exponent.colwise() -= scaled_.rowwise().squaredNorm() / 2;
  exponent.rowwise() -= scaled.rowwise().squaredNorm().transpose() / 2;
  return signal_variance_ * exponent.array().min(0).exp();
}

GaussianProcess::Belief GaussianProcess::predict(const MatrixXd& points) const {
  const MatrixXd cross = smooth_kernel(points * inverse_lengths_.asDiagonal()).array() + kOffset * kOffset;
  const VectorXd explained = factor_.matrixL().solve(cross).colwise().squaredNorm();
  return {cross.transpose() * weights_,
          (signal_variance_ + kOffset * kOffset - explained.array()).max(0).sqrt()};
}

VectorXd GaussianProcess::mean_gradient(const Eigen::RowVectorXd& point) const {
  const Eigen::RowVectorXd scaled = point * inverse_lengths_.asDiagonal();
  const VectorXd pulls = smooth_kernel(scaled).col(0).cwiseProduct(weights_);
  return (scaled_.transpose() * pulls - pulls.sum() * scaled.transpose()).cwiseProduct(inverse_lengths_);
}

VectorXd GaussianProcess::log_likelihood_gradient() const {
  const MatrixXd misfit =
      weights_ * weights_.transpose() - factor_.solve(MatrixXd::Identity(smooth_.rows(), smooth_.cols()));
  const MatrixXd pulls = misfit.cwiseProduct(smooth_);
  // ½ Σ pulls(a, b) · (z(a) − z(b))² for all dimensions at once, as one matrix product.
  const MatrixXd spread = pulls.rowwise().sum().asDiagonal() * scaled_ - pulls * scaled_;
  VectorXd gradient(scaled_.cols() + 2);
  gradient << spread.cwiseProduct(scaled_).colwise().sum().transpose(), pulls.sum(),
      noise_variance_ * misfit.trace();
  return gradient;
}

}  // namespace abft
