#include "tests/conformance/reference.h"

#include <algorithm>
#include <map>

namespace abft::test {
namespace {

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
      } else if (protection.uncorrectable == Uncorrectable::recompute) {
        y[row][column] = clean[row][column];
        ++tally.recomputed;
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
