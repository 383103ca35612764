#include "engine/learn/board.h"

#include "engine/protection/settings.h"
#include "kernels/backend.h"

namespace abft {
namespace {

constexpr Index kStride = Board::kLargest;

// clang-format off
constexpr std::array<float, kStride * kStride> kW{
     1,  2,  2, -2, -1,  1,  3,  3,
     3, -1, -1,  1,  1,  3,  1, -2,
     2,  3, -1, -2,  3, -1,  2,  3,
     1, -2, -1,  2,  1, -2,  1,  1,
    -1,  2,  3,  2, -2,  1, -2,  1,
     3,  1, -1,  3, -1,  1, -1,  2,
     1,  3,  1,  1, -1,  2, -1,  1,
     1,  2, -2, -1,  2, -1,  2,  2};
constexpr std::array<float, kStride * kStride> kX{
    -1, -1,  1,  2,  1, -1, .5, .5,
     1,  1, -1,  1,  3,  1,  2,  1,
     1,  2,  2, .5, -1, -1, .5,  2,
     1, .5,  3,  1, -1,  3,  1, .5,
     2, -1,  1,  1,  2, .5, .5,  1,
     3, .5, .5, .5,  1,  1,  3, -1,
    .5,  1, .5, .5, -1, .5, .5, -1,
     2, .5, .5,  1,  3,  1,  1,  1};
// clang-format on

double sum_over(const ErrorMap& map, const std::vector<float>& y, const Tile& part) {
  double sum = 0;
  for (int row = part.rows.begin; row < part.rows.end; ++row) {
    for (int column = part.columns.begin; column < part.columns.end; ++column) sum += y[map.at(row, column)];
  }
  return sum;
}

}  // namespace

float Board::w(int row, int k) const {
  return own_w.empty() ? kW.at(row * kStride + k) : own_w.at(Index{row} * size + k);
}

float Board::x(int k, int column) const {
  return own_x.empty() ? kX.at(k * kStride + column) : own_x.at(Index{k} * size + column);
}

double Board::w_sum(Span rows, int k) const {
  double sum = 0;
  for (int row = rows.begin; row < rows.end; ++row) sum += w(row, k);
  return sum;
}

double Board::x_sum(int k, Span columns) const {
  double sum = 0;
  for (int column = columns.begin; column < columns.end; ++column) sum += x(k, column);
  return sum;
}

double Board::checksum(const Tile& part) const {
  double sum = 0;
  for (int k = 0; k < size; ++k) sum += w_sum(part.rows, k) * x_sum(k, part.columns);
  return sum;
}

double actual_sum(const ErrorMap& map, const Tile& part) { return sum_over(map, map.faulty, part); }

double deviation_of(const ErrorMap& map, const Tile& part) {
  return std::abs(actual_sum(map, part) - sum_over(map, map.clean, part));
}

WorkedBoard work_through(const Board& board, bool approximate) {
  const int size = board.size;
  const GemmShape shape = GemmShape::plain(size, size, size);
  const LayerSettings settings{
      approximate ? Method::block_approx : Method::accurate, 0, {board.t1}, {board.t2}, board.block};
  // Exact sums have no round-off to allow for, and these operands are never poisoned.
  const Calibration exact{.peaks = {.x_sum = 1, .w_sum = 1}};
  WorkedBoard worked{
      {.rows = size, .columns = size, .protection = protection_for(effective(settings, shape), exact)}};
  ErrorMap& map = worked.map;
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      map.clean.push_back(static_cast<float>(board.checksum({{row, row + 1}, {column, column + 1}})));
      const std::uint32_t mask = board.flips.contains({row, column}) ? board.flips.at({row, column}) : 0;
      map.faulty.push_back(bits_as<float>(bits_as<std::uint32_t>(map.clean.back()) ^ mask));
    }
  }
  map.repaired = map.faulty;
  const bool is_own = !board.own_w.empty();
  const Index stride = is_own ? size : kStride;
  const Gemm gemm{shape,
                  {.data = is_own ? board.own_w.data() : kW.data(), .row = stride, .tap = size},
                  {.data = is_own ? board.own_x.data() : kX.data(), .channel = stride, .horizontal = 1},
                  {.data = map.repaired.data(), .row = size, .column = 1}};
  map.verdicts.resize(map.layout().per_gemm());
  make_cpu_backend()->run({.batch = {gemm},
                           .protection = map.protection,
                           .tally = &worked.tally,
                           .verdicts = map.verdicts.data()});
  worked.cost = cost_of(worked.tally, shape, 1);
  return worked;
}

}  // namespace abft
