#include "engine/tune/gaussian_process.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

namespace abft::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kOffsetVariance = GaussianProcess::kOffset * GaussianProcess::kOffset;

VectorXd logarithms(std::initializer_list<double> scales) { return VectorXd{scales}.array().log(); }

MatrixXd random_matrix(Eigen::Index rows, Eigen::Index columns, unsigned seed) {
  std::mt19937 random(seed);
  return MatrixXd::NullaryExpr(rows, columns,
                               [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); });
}

TEST(GaussianProcess, MatchesTheClosedFormForOnePoint) {
  const GaussianProcess process({MatrixXd{{1, 2}}, VectorXd{{3}}, VectorXd{{0.05}}},
                                logarithms({2, 0.5, 1.5, 0.1}));
  const double prior = kOffsetVariance + 2.25;
  const double noisy = prior + 0.01 + 0.05;
  const double cross = kOffsetVariance + 2.25 * std::exp(-(0.25 + 1) / 2);
  const GaussianProcess::Belief belief = process.predict(MatrixXd{{2, 1.5}});
  EXPECT_NEAR(belief.mean[0], 3 * cross / noisy, 1e-12);
  EXPECT_NEAR(belief.deviation[0], std::sqrt(prior - cross * cross / noisy), 1e-12);
  EXPECT_NEAR(process.log_likelihood(), -4.5 / noisy - std::log(2 * std::numbers::pi * noisy) / 2, 1e-12);
}

TEST(GaussianProcess, MatchesTheClosedFormForTwoPoints) {
  const GaussianProcess process({MatrixXd{{0}, {2}}, VectorXd{{1, 4}}, VectorXd::Zero(2)},
                                logarithms({1, 1, 0.2}));
  const auto kernel = [](double distance) { return kOffsetVariance + std::exp(-distance * distance / 2); };
  const double a = kernel(0) + 0.04;
  const double b = kernel(2);
  const double determinant = a * a - b * b;
  const auto form = [&](double u0, double u1, double v0, double v1) {
    return (a * (u0 * v0 + u1 * v1) - b * (u0 * v1 + u1 * v0)) / determinant;
  };
  const GaussianProcess::Belief belief = process.predict(MatrixXd{{0.5}});
  const double near = kernel(0.5);
  const double far = kernel(1.5);
  EXPECT_NEAR(belief.mean[0], form(near, far, 1, 4), 1e-12);
  EXPECT_NEAR(belief.deviation[0], std::sqrt(kernel(0) - form(near, far, near, far)), 1e-12);
  EXPECT_NEAR(process.log_likelihood(),
              -form(1, 4, 1, 4) / 2 - std::log(determinant) / 2 - std::log(2 * std::numbers::pi), 1e-12);
}

TEST(GaussianProcess, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-5;
  for (unsigned seed = 0; seed < 10; ++seed) {
    const int size = 1 + static_cast<int>(seed);
    const GaussianProcess::Data data{random_matrix(12, size, seed), random_matrix(12, 1, seed + 100),
                                     random_matrix(12, 1, seed + 200).cwiseAbs() / 10};
    const VectorXd scales = random_matrix(size + 2, 1, seed + 300);
    const GaussianProcess process(data, scales);
    for (int axis = 0; axis < size + 2; ++axis) {
      const VectorXd step = kStep * VectorXd::Unit(size + 2, axis);
      const double rise = GaussianProcess(data, scales + step).log_likelihood() -
                          GaussianProcess(data, scales - step).log_likelihood();
      EXPECT_NEAR(process.log_likelihood_gradient()[axis], rise / (2 * kStep), 1e-6);
    }
    const MatrixXd point = random_matrix(1, size, seed + 400);
    for (int axis = 0; axis < size; ++axis) {
      const MatrixXd step = kStep * Eigen::RowVectorXd::Unit(size, axis);
      const double rise = process.predict(point + step).mean[0] - process.predict(point - step).mean[0];
      EXPECT_NEAR(process.mean_gradient(point)[axis], rise / (2 * kStep), 1e-6);
    }
  }
}

TEST(GaussianProcess, DuplicatePointsActAsTheirMean) {
  const GaussianProcess four({MatrixXd::Ones(4, 1), VectorXd{{1, 2, 3, 6}}, VectorXd::Zero(4)},
                             logarithms({1, 1, 0.2}));
  const GaussianProcess one({MatrixXd::Ones(1, 1), VectorXd{{3}}, VectorXd::Zero(1)},
                            logarithms({1, 1, 0.1}));
  EXPECT_NEAR(four.predict(MatrixXd{{0.3}}).mean[0], one.predict(MatrixXd{{0.3}}).mean[0], 1e-12);
  EXPECT_NEAR(four.predict(MatrixXd{{0.3}}).deviation[0], one.predict(MatrixXd{{0.3}}).deviation[0], 1e-12);

  // Equal values at equal points drive the fitted noise down to its bound.
  const GaussianProcess fitted =
      GaussianProcess::fit({MatrixXd::Ones(100, 1), VectorXd::Constant(100, 0.7), VectorXd::Zero(100)},
                           logarithms({1, 0.05, 0.005}));
  EXPECT_NEAR(fitted.predict(MatrixXd{{1}}).mean[0], 0.7, 1e-6);
  EXPECT_LT(fitted.predict(MatrixXd{{1}}).deviation[0], 1e-3);
}

TEST(GaussianProcess, FittingFindsTheDimensionThatMatters) {
  const auto truth = [](const MatrixXd& points) -> VectorXd { return (3 * points.col(4)).array().sin(); };
  const MatrixXd points = random_matrix(40, 10, 1);
  const MatrixXd others = random_matrix(200, 10, 2);
  const GaussianProcess::Data data{points, truth(points), VectorXd::Zero(40)};
  VectorXd expected = VectorXd::Constant(12, std::log(3));
  expected.tail(2) = logarithms({1, 0.1});
  const auto error = [&](const GaussianProcess& process) {
    return (process.predict(others).mean - truth(others)).norm();
  };
  EXPECT_LT(error(GaussianProcess::fit(data, expected)), error(GaussianProcess(data, expected)) / 4);
}

}  // namespace
}  // namespace abft::test
