// protect_gemm EXPORT.json LAYER: protects a plain matrix product with that layer's tuned settings.
#include <abft/protector.h>

#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("Give an exported config and a layer's name.");
  abft::Protector protector(argv[1], argv[2]);
  const std::size_t m = protector.m();
  const std::size_t k = protector.k();
  const std::size_t n = protector.n();

  std::mt19937 random(std::random_device{}());
  std::normal_distribution<float> normal(0, 0.1F);
  std::vector<float> w(m * k);
  std::vector<float> x(k * n);
  std::vector<float> y(m * n);
  for (float& value : w) value = normal(random);
  for (float& value : x) value = normal(random);
  for (std::size_t place = 0; place < y.size(); ++place) {
    for (std::size_t step = 0; step < k; ++step)
      y[place] += w[place / n * k + step] * x[step * n + place % n];
  }
  const abft::Matrix<const float> weight{w.data(), protector.m(), protector.k()};
  const abft::Matrix<const float> input{x.data(), protector.k(), protector.n()};
  protector.fix_weight(weight);
  protector.calibrate(weight, input, {y.data(), protector.m(), protector.n()});

  const float right = y[1];
  y[1] = 1e30F;  // As a flip in the exponent would.
  protector.protect(weight, input, {y.data(), protector.m(), protector.n()});
  std::printf("%g became 1e+30, and is now %g\n", right, y[1]);
  return std::abs(y[1] - right) < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
