#include "kernels/cpu/tile_search.h"

#include "kernels/common/guard.h"
#include "kernels/cpu/patches.h"

namespace abft {

using simd::Math;

void TileSearch::examine(const GemmJob& job, Attention attention, Known known) {
  const GemmShape& shape = job.gemm.shape;
  const int k = shape.k();
  const Tiling tiling(shape, job.layer.protection.block);
  block_sums_.start(job.gemm, tiling.columns.size);
  checksums_.resize(larger(tiling.rows.size, tiling.columns.size));
  rows_.resize(shape.m);
  columns_.resize(shape.n());
  for (int j = 0; j < tiling.columns.count; ++j) {
    if (tiling.columns.count > 1) sum_columns(job, attention, tiling.columns[j], known);
    for (int i = 0; i < tiling.rows.count; ++i) {
      const Span rows = tiling.rows[i];
      const Check tile{
          Check::Level::tile, {rows, tiling.columns[j]}, known.block_w_sums + Index{i} * k, known.x_sums};
      const Attention why = test_tile(job, attention, tiling, tile,
                                      {Math::dot(tile.w_sums, 1, tile.x_sums, 1, k),
                                       Math::sum(known.row_sums + rows.begin, 1, rows.size())});
      if (why.any()) test_lines(job, why, tile, known);
      if (why.alarm) repair(job, tile.area);
    }
  }
}

// Puts the sums over some columns in the place of those over all.
void TileSearch::sum_columns(const GemmJob& job, Attention attention, Span columns, Known& known) {
  const Gemm& gemm = job.gemm;
  known.x_sums = block_sums_.sum(gemm, columns);
  if (job.layer.has_faulty_checks()) {
    disturbed_x_sums_.assign(known.x_sums, known.x_sums + gemm.shape.k());
    disturb_vector(job, CheckSum::inputs, Check::Level::tile, {{}, columns}, disturbed_x_sums_.data(),
                   attention.alarm);
    known.x_sums = disturbed_x_sums_.data();
  }
  row_sums_.resize(gemm.shape.m);
  simd::sum_terms(&gemm.output(0, columns.begin), {columns.size(), gemm.y.column}, {gemm.shape.m, gemm.y.row},
                  row_sums_.data());
  known.row_sums = row_sums_.data();
}

void TileSearch::test_lines(const GemmJob& job, Attention why, const Check& tile, const Known& known) {
  const Gemm& gemm = job.gemm;
  const auto [rows, columns] = tile.area;
  if (!known.row_checksums) simd::row_checksums(gemm, rows, tile.x_sums, 1, checksums_.data());
  const double* checksum = known.row_checksums ? known.row_checksums : checksums_.data();
  for (int row = rows.begin; row < rows.end; ++row)
    rows_[row] =
        test_line(job, why, row_check(row, columns, tile.x_sums), {*checksum++, known.row_sums[row]});

  simd::column_checksums(gemm, columns, tile.w_sums, checksums_.data());
  column_sums_.resize(columns.size());
  simd::sum_terms(&gemm.output(rows.begin, columns.begin), {rows.size(), gemm.y.row},
                  {columns.size(), gemm.y.column}, column_sums_.data());
  for (int place = 0; place < columns.size(); ++place) {
    const int column = columns.begin + place;
    columns_[column] = test_line(job, why, column_check(rows, column, tile.w_sums),
                                 {checksums_[place], column_sums_[place]});
  }
}

void TileSearch::repair(const GemmJob& job, const Tile& tile) {
  const TileLines lines{rows_.data(), columns_.data()};
  const Suspects suspects = locate(*job.layer.tally, tile, lines);
  if (job.layer.protection.guided) {
    tries_.resize(Index{tile.rows.size()} * tile.columns.size());
    return GuidedSearch<Math>(job, tile, lines, tries_.data()).run();
  }
  for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
    if (columns_[column].faulty) repair_column<Math>(job, tile, lines, suspects, column);
  }
}

}  // namespace abft
