#include "kernels/cpu/tile_search.h"

#include "kernels/common/guard.h"
#include "kernels/cpu/line_checksums.h"
#include "kernels/cpu/patches.h"

namespace abft {

namespace {

using simd::Math;

// Blocks of columns that share a trip through αW, and in a survey through W. A small αW is not worth the
// copies of Xαᵀ that this takes.
constexpr int kBlocksTogether = 16;

}  // namespace

[[gnu::flatten]] void TileSearch::examine(const GemmJob& job, CheckReason reason, const Known& whole) {
  const GemmShape& shape = job.gemm.shape;
  const Tiling tiling(shape, job.layer.protection.block);
  inputs_ = Unfolding::pays_for(shape) ? unfolding_.of(job.gemm) : job.gemm;
  block_sums_.start(inputs_, tiling.columns.size);
  rows_.resize(shape.m);
  columns_.resize(shape.n());
  std::span<const double> row_sums = whole.row_sums;
  if (const Index wanted = Index{tiling.columns.count} * shape.m; std::ssize(row_sums) < wanted) {
    row_sums_.resize(wanted);
    simd::sum_blocks(job.gemm.y.data, tiling.columns, job.gemm.y.column, {shape.m, job.gemm.y.row},
                     row_sums_.data());
    row_sums = row_sums_;
  }
  const int together =
      reason.survey || Index{tiling.rows.count} * shape.k() > simd::kLargestSmallSums ? kBlocksTogether : 1;
  tile_checksums_.resize(Index{together} * tiling.rows.count);
  for (int first = 0; first < tiling.columns.count; first += together) {
    const Span blocks{first, smaller(first + together, tiling.columns.count)};
    Known known = whole;
    if (tiling.columns.count > 1) known.x_sums = sum_inputs(job, reason, tiling.columns, blocks);
    if (reason.survey && !known.row_checksums)
      known.row_checksums = checksums_of_rows(job.gemm, {0, shape.m}, known.x_sums, blocks.size());
    simd::tile_checksums(known.block_w_sums, tiling.rows.count, known.x_sums, blocks.size(), shape.k(),
                         tile_checksums_.data());
    for (int block = blocks.begin; block < blocks.end; ++block) {
      known.row_sums = row_sums.subspan(Index{block} * shape.m, shape.m);
      examine_columns(job, reason, tiling, tiling.columns[block], known,
                      &tile_checksums_[Index{block - first} * tiling.rows.count]);
      known.x_sums += shape.k();
      if (known.row_checksums) known.row_checksums += shape.m;
    }
  }
}

// Xαᵀ for some blocks of columns, one after the other.
const double* TileSearch::sum_inputs(const GemmJob& job, CheckReason reason, const Blocks& columns,
                                     Span blocks) {
  if (blocks.size() == 1 && !job.layer.has_faulty_checks())
    return block_sums_.sum(inputs_, columns[blocks.begin]);
  const Index k = job.gemm.shape.k();
  x_sums_.resize(blocks.size() * k);
  for (int block = blocks.begin; block < blocks.end; ++block) {
    double* sums = &x_sums_[(block - blocks.begin) * k];
    std::copy_n(block_sums_.sum(inputs_, columns[block]), k, sums);
    if (job.layer.has_faulty_checks())
      disturb_vector<Math>(job, CheckSum::inputs, Check::Level::tile, {{}, columns[block]}, sums,
                           reason.alarm);
  }
  return x_sums_.data();
}

const double* TileSearch::checksums_of_rows(const Gemm& gemm, Span rows, const double* x_sums, int vectors) {
  row_checksums_.resize(Index{vectors} * rows.size());
  simd::row_checksums(gemm, rows, x_sums, vectors, row_checksums_.data());
  return row_checksums_.data();
}

const double* TileSearch::checksums_of_columns(Span columns, const double* w_sums, int vectors) {
  column_checksums_.resize(Index{vectors} * columns.size());
  simd::column_checksums(inputs_, columns, w_sums, vectors, column_checksums_.data());
  return column_checksums_.data();
}

// `known` is of these columns.
void TileSearch::examine_columns(const GemmJob& job, CheckReason reason, const Tiling& tiling, Span columns,
                                 const Known& known, const double* tile_checksums) {
  const Gemm& gemm = job.gemm;
  const int k = gemm.shape.k();
  const double* surveyed =
      reason.survey ? checksums_of_columns(columns, known.block_w_sums, tiling.rows.count) : nullptr;
  for (int block = 0; block < tiling.rows.count; ++block) {
    const Span rows = tiling.rows[block];
    const double* row_sums = &known.row_sums[rows.begin];
    const Check tile{
        Check::Level::tile, {rows, columns}, known.block_w_sums + Index{block} * k, known.x_sums};
    const CheckReason why = test_tile<Math>(job, reason, tiling, tile,
                                            {tile_checksums[block], Math::sum(row_sums, 1, rows.size())});
    if (!why.any()) continue;
    test_rows(job, why, tile,
              known.row_checksums ? known.row_checksums + rows.begin
                                  : checksums_of_rows(gemm, rows, tile.x_sums, 1),
              row_sums);
    test_columns(
        job, why, tile,
        surveyed ? surveyed + Index{block} * columns.size() : checksums_of_columns(columns, tile.w_sums, 1));
    if (why.alarm) repair(job, tile.area);
  }
}

void TileSearch::test_rows(const GemmJob& job, CheckReason why, const Check& tile, const double* checksums,
                           const double* sums) {
  const auto [rows, columns] = tile.area;
  for (int row = rows.begin; row < rows.end; ++row)
    rows_[row] = test_line<Math>(job, why, row_check(row, columns, tile.x_sums), {*checksums++, *sums++});
}

void TileSearch::test_columns(const GemmJob& job, CheckReason why, const Check& tile,
                              const double* checksums) {
  const Gemm& gemm = job.gemm;
  const auto [rows, columns] = tile.area;
  column_sums_.resize(columns.size());
  simd::sum_terms(&gemm.output(rows.begin, columns.begin), {rows.size(), gemm.y.row},
                  {columns.size(), gemm.y.column}, column_sums_.data());
  const double* sums = column_sums_.data();
  for (int column = columns.begin; column < columns.end; ++column)
    columns_[column] =
        test_line<Math>(job, why, column_check(rows, column, tile.w_sums), {*checksums++, *sums++});
}

void TileSearch::repair(const GemmJob& job, const Tile& tile) {
  if (job.layer.protection.guided) tries_.resize(Index{tile.rows.size()} * tile.columns.size());
  repair_tile<Math>(job,
                    {{&rows_[tile.rows.begin], tile.rows}, {&columns_[tile.columns.begin], tile.columns}},
                    tile.columns, tries_.data());
}

}  // namespace abft
