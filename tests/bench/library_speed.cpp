// Times libabft against the GEMM that it protects: library_speed EXPORT LAYER...
#include <abft/protector.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "kernels/backend.h"

namespace abft {
namespace {

constexpr int kRounds = 21;

std::vector<float> noise(Index count) {
  std::mt19937 random(count);
  std::normal_distribution<float> small(0, 0.01F);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return small(random); });
  return values;
}

template <class T>
Matrix<T> matrix_of(T* data, int rows, int columns, bool by_rows) {
  return {data, rows, columns, by_rows ? columns : 1, by_rows ? 1 : rows};
}

void time_layer(const std::string& path, const std::string& layer, bool by_rows) {
  Protector protector(path, layer);
  const int m = protector.m();
  const int k = protector.k();
  const int n = protector.n();
  const std::vector<float> weights = noise(Index{m} * k);
  const std::vector<float> inputs = noise(Index{k} * n);
  std::vector<float> outputs(Index{m} * n);
  const Matrix w = matrix_of(weights.data(), m, k, by_rows);
  const Matrix x = matrix_of(inputs.data(), k, n, by_rows);
  const Matrix y = matrix_of(outputs.data(), m, n, by_rows);
  protector.fix_weight(w);

  // Column by column, Y = W · X lies in memory as Xᵀ · Wᵀ does row by row.
  const int width = by_rows ? n : m;
  const Gemm gemm{GemmShape::plain(by_rows ? m : n, k, width),
                  {.data = by_rows ? w.data : x.data, .row = k},
                  {.data = by_rows ? x.data : w.data, .channel = width, .horizontal = 1},
                  {.data = y.data, .row = width, .column = 1}};
  const auto protect = [&] { protector.protect(w, x, y); };
  const auto repair = [&] {
    outputs[outputs.size() / 2] = 1e6;
    protect();
  };
  std::vector<double> clean;
  std::vector<double> faulty;
  for (int round = 0; round < kRounds; ++round) {
    const auto multiply = [&] { cpu_gemm_library().multiply({gemm}); };
    const std::vector<double> seconds = seconds_on_host({multiply, protect, multiply, repair});
    clean.push_back(100 * seconds[1] / seconds[0]);
    faulty.push_back(100 * seconds[3] / seconds[2]);
  }
  std::ranges::sort(clean);
  std::ranges::sort(faulty);
  fmt::print(
      "{}, {}×{}×{}, by {}: {:.1f}% of the GEMM's time, and {:.1f}% with an error ({} of {} repaired)\n",
      layer, m, k, n, by_rows ? "rows" : "columns", clean[kRounds / 2], faulty[kRounds / 2],
      protector.counts().corrected, kRounds);
}

}  // namespace
}  // namespace abft

int main(int argc, char** argv) {
  for (int layer = 2; layer < argc; ++layer) {
    for (const bool by_rows : {true, false}) abft::time_layer(argv[1], argv[layer], by_rows);
  }
}
