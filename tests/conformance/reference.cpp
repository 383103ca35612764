#include "tests/conformance/reference.h"

#include <algorithm>
#include <bit>
#include <map>

namespace abft::test {
namespace {

float flipped(float value, std::uint32_t mask, NumberFormat format) {
  if (!format.fixed_point)
    return std::isfinite(value) ? std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) ^ mask) : value;
  const auto code = static_cast<std::int16_t>(std::clamp(std::nearbyint(value * 256), -32768.0F, 32767.0F));
  return value + static_cast<float>(static_cast<std::int16_t>(code ^ mask) - code) / 256;
}

double error_sum(const Matrix& clean, const Matrix& faulty, Span rows, Span columns) {
  double sum = 0;
  for (int row = rows.begin; row < rows.end; ++row) {
    for (int column = columns.begin; column < columns.end; ++column)
      sum += faulty[row][column] - clean[row][column];
  }
  return sum;
}

void repair_tile(const Matrix& clean, Matrix& y, Span rows, Span columns, const Protection& protection,
                 Tally& tally) {
  tally.lines_located += rows.size() + columns.size();
  tally.cells_located += Count{1} * rows.size() * columns.size();
  std::map<int, double> bad_rows;
  std::map<int, double> bad_columns;
  for (int row = rows.begin; row < rows.end; ++row)
    bad_rows[row] = error_sum(clean, y, {row, row + 1}, columns);
  for (int column = columns.begin; column < columns.end; ++column)
    bad_columns[column] = error_sum(clean, y, rows, {column, column + 1});
  for (auto* lines : {&bad_rows, &bad_columns}) {
    std::erase_if(*lines,
                  [&](const auto& line) { return std::fabs(line.second) <= protection.line_threshold; });
  }
  tally.faulty_lines += bad_rows.size() + bad_columns.size();
  if (std::min(bad_rows.size(), bad_columns.size()) > 1) {
    ++tally.uncorrectable_tiles;
    tally.uncorrectable_lines += bad_rows.size() + bad_columns.size();
  }
  for (const auto& [row, row_error] : bad_rows) {
    for (const auto& [column, column_error] : bad_columns) {
      if (bad_rows.size() == 1 || bad_columns.size() == 1) {
        y[row][column] -= bad_rows.size() == 1 ? column_error : row_error;
        ++tally.corrected;
      } else if (protection.uncorrectable == Uncorrectable::zero) {
        y[row][column] = 0;
        ++tally.zeroed;
      } else {
        ++tally.ignored;
      }
    }
  }
}

}  // namespace

Matrix outputs_of(const Problem& problem, Index gemm) {
  Matrix y(problem.form.shape.m);
  for (int row = 0; row < problem.form.shape.m; ++row) {
    for (int column = 0; column < problem.form.shape.n(); ++column)
      y[row].push_back(problem.y(gemm, row, column));
  }
  return y;
}

Injected inject_operation_by_operation(const Problem& problem, Index gemm, const FaultSettings& faults) {
  const GemmShape& shape = problem.form.shape;
  const FaultStream stream(faults, shape, problem.batch.image_of(gemm), problem.batch.gemm_of(gemm));
  Injected result{Matrix(shape.m), Matrix(shape.m), stream.count()};
  std::map<Count, std::uint32_t> masks;
  for (Count flip = 0; flip < result.flips; ++flip) {
    masks[stream.place(flip) / faults.format.bits] ^= 1U << stream.place(flip) % faults.format.bits;
  }
  Count operation = 0;
  double largest = 0;
  const auto perform = [&](float exact) {
    const auto mask = masks.find(operation++);
    const float value = mask == masks.end() ? exact : flipped(exact, mask->second, faults.format);
    largest = std::max<double>({largest, std::fabs(value), std::fabs(exact)});
    return value;
  };
  for (int row = 0; row < shape.m; ++row) {
    for (int column = 0; column < shape.n(); ++column) {
      float sum = 0;
      largest = 0;
      for (int k = 0; k < shape.k(); ++k)
        sum = perform(sum + perform(problem.w(gemm, row, k) * problem.x(gemm, k, column)));
      result.y[row].push_back(sum);
      result.largest[row].push_back(largest);
    }
  }
  return result;
}

Matrix protect_from_errors(const Matrix& clean, Matrix faulty, const Protection& protection, Tally& tally) {
  const auto m = static_cast<int>(clean.size());
  const auto n = static_cast<int>(clean[0].size());
  ++tally.checked;
  if (std::fabs(error_sum(clean, faulty, {0, m}, {0, n})) <= protection.gemm_threshold) return faulty;
  ++tally.alarms;
  const int side = protection.block > 0 ? protection.block : std::max(m, n);
  const bool tiled = side < std::max(m, n);
  for (int top = 0; top < m; top += side) {
    for (int left = 0; left < n; left += side) {
      const Span rows{top, std::min(top + side, m)};
      const Span columns{left, std::min(left + side, n)};
      tally.tiles_tested += tiled ? 1 : 0;
      if (tiled && std::fabs(error_sum(clean, faulty, rows, columns)) <= protection.tile_threshold) continue;
      repair_tile(clean, faulty, rows, columns, protection, tally);
    }
  }
  return faulty;
}

}  // namespace abft::test
