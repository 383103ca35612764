#pragma once

#include "kernels/cuda/fault_launches.h"

namespace abft::launches {

// Skips the GEMMs that need no attention, where that is given.
template <class Launcher>
void sum_weight_blocks(Launcher& launcher, GemmBatch batch, Blocks rows, const Attention* attention,
                       double* sums) {
  const int k = batch.first.shape.k();
  launcher.for_each(batch.size() * rows.count * k, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, k);
    if (attention && !attention[at.gemm].any()) return;
    const Gemm gemm = batch[at.gemm];
    const Span block = rows[at.middle];
    double total = 0;
    for (int row = block.begin; row < block.end; ++row) total += weight_at(gemm, row, at.inner);
    sums[thread] = total;
  });
}

// OperandSums over blocks of rows or columns. A fixed weight has one set for all images.
struct SumsByBlock {
  const double* values;
  Index period;
  int blocks;
  int length;
  ABFT_HD const double* of(Index gemm, int block) const {
    return values + (gemm % period * blocks + block) * length;
  }
};

struct OperandSums {
  SumsByBlock w;     // αW
  SumsByBlock x;     // Xαᵀ
  SumsByBlock rows;  // Yαᵀ
};

template <class Launcher>
OperandSums sum_whole(Launcher& launcher, LayerJob job) {
  const GemmBatch batch = job.batch;
  const Index gemms = batch.size();
  const int m = batch.first.shape.m;
  const int k = batch.first.shape.k();
  const int n = batch.first.shape.n();
  double* x = reduce<Add>(launcher, gemms * k, n, [=] ABFT_HD(Index output, int column) {
    return input_at(batch[output / k], static_cast<int>(output % k), column);
  });
  disturb_vectors(launcher, job, CheckSum::inputs, Blocks(n, 0), nullptr, x);
  const double* rows = reduce<Add>(launcher, gemms * m, n, [=] ABFT_HD(Index output, int column) {
    return static_cast<double>(batch[output / m].output(static_cast<int>(output % m), column));
  });
  SumsByBlock w{job.weight_sums.whole, batch.first.shape.gemms, 1, k};
  if (!w.values) {
    double* summed = reduce<Add>(launcher, gemms * k, m, [=] ABFT_HD(Index output, int row) {
      return weight_at(batch[output / k], row, static_cast<int>(output % k));
    });
    disturb_vectors(launcher, job, CheckSum::weights, Blocks(m, 0), nullptr, summed);
    w = {summed, gemms, 1, k};
  }
  return {w, {x, gemms, 1, k}, {rows, gemms, 1, m}};
}

template <class Launcher>
const Attention* detect_all(Launcher& launcher, LayerJob job, OperandSums sums) {
  const Index gemms = job.batch.size();
  const int m = sums.rows.length;
  const int k = sums.x.length;
  const double* checksums = reduce<Add>(launcher, gemms, k, [=] ABFT_HD(Index gemm, int i) {
    return sums.w.of(gemm, 0)[i] * sums.x.of(gemm, 0)[i];
  });
  const double* totals = reduce<Add>(launcher, gemms, m, StoredTerms{sums.rows.values, m, 1});
  const double* largest_x = reduce<KeepLargest>(launcher, gemms, k, StoredTerms{sums.x.values, k, 1});
  const double* largest_w = job.weight_sums.whole
                                ? nullptr
                                : reduce<KeepLargest>(launcher, gemms, k, StoredTerms{sums.w.values, k, 1});
  auto* attention = launcher.template allocate<Attention>(gemms);
  launcher.for_each(gemms, [=] ABFT_HD(Index gemm) {
    const Detection found{{checksums[gemm], totals[gemm]},
                          sums.w.of(gemm, 0),
                          sums.x.of(gemm, 0),
                          largest_x[gemm],
                          largest_w ? largest_w[gemm] : 0};
    attention[gemm] = {detect({job, gemm}, found), job.surveys_lines(gemm)};
  });
  return attention;
}

template <class Launcher>
OperandSums sum_blocks(Launcher& launcher, LayerJob job, Tiling tiling, const Attention* attention,
                       OperandSums sums) {
  const GemmBatch batch = job.batch;
  const Index gemms = batch.size();
  const int m = sums.rows.length;
  const int k = sums.x.length;
  if (job.weight_sums.by_block) {
    sums.w = {job.weight_sums.by_block, batch.first.shape.gemms, tiling.rows.count, k};
  } else if (tiling.rows.count > 1) {
    auto* w = launcher.template allocate<double>(gemms * tiling.rows.count * k);
    sum_weight_blocks(launcher, batch, tiling.rows, attention, w);
    disturb_vectors(launcher, job, CheckSum::weights, tiling.rows, attention, w);
    sums.w = {w, gemms, tiling.rows.count, k};
  }
  const Blocks columns = tiling.columns;
  if (columns.count == 1) return sums;

  auto* x = launcher.template allocate<double>(gemms * columns.count * k);
  launcher.for_each(gemms * columns.count * k, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, columns.count, k);
    if (!attention[at.gemm].any()) return;
    const Gemm gemm = batch[at.gemm];
    const Span block = columns[at.middle];
    double total = 0;
    for (int column = block.begin; column < block.end; ++column) total += input_at(gemm, at.inner, column);
    x[thread] = total;
  });
  disturb_vectors(launcher, job, CheckSum::inputs, columns, attention, x);
  auto* rows = launcher.template allocate<double>(gemms * columns.count * m);
  launcher.for_each(gemms * columns.count * m, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, columns.count, m);
    if (attention[at.gemm].any())
      rows[thread] = row_sum<PlainMath>(batch[at.gemm], at.inner, columns[at.middle]);
  });
  return {sums.w, {x, gemms, columns.count, k}, {rows, gemms, columns.count, m}};
}

// What is known of each tile and of its lines, in device memory.
struct TileTables {
  Tiling tiling;
  Attention* attention;  // [gemm][row block][column block]
  Line* rows;            // [gemm][column block][M]
  Line* columns;         // [gemm][row block][N]

  ABFT_HD Index index(Index gemm, int i, int j) const {
    return (gemm * tiling.rows.count + i) * tiling.columns.count + j;
  }
  ABFT_HD Tile tile(int i, int j) const { return {tiling.rows[i], tiling.columns[j]}; }
  ABFT_HD TileLines lines(Index gemm, int i, int j) const {
    return {rows + (gemm * tiling.columns.count + j) * tiling.rows.extent,
            columns + (gemm * tiling.rows.count + i) * tiling.columns.extent};
  }
};

template <class Launcher>
void repair_tiles(Launcher& launcher, LayerJob job, TileTables tables) {
  const Blocks rows = tables.tiling.rows;
  const Blocks columns = tables.tiling.columns;
  const Index tile_count = job.batch.size() * tables.tiling.count();
  const Index area = Index{rows.size} * columns.size;
  auto* suspects = launcher.template allocate<Suspects>(tile_count);
  auto* tries = launcher.template allocate<std::uint8_t>(job.protection.guided ? tile_count * area : 1);
  launcher.for_each(tile_count, [=] ABFT_HD(Index thread) {
    if (!tables.attention[thread].alarm) return;
    const Coordinates at(thread, rows.count, columns.count);
    const Tile tile = tables.tile(at.middle, at.inner);
    const TileLines lines = tables.lines(at.gemm, at.middle, at.inner);
    suspects[thread] = locate(*job.tally, tile, lines);
    if (job.protection.guided)
      GuidedSearch<PlainMath>({job, at.gemm}, tile, lines, tries + thread * area).run();
  });
  if (job.protection.guided) return;
  launcher.for_each(job.batch.size() * rows.count * columns.extent, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, columns.extent);
    const int j = at.inner / columns.size;
    const Index tile = tables.index(at.gemm, at.middle, j);
    if (!tables.attention[tile].alarm) return;
    repair_column<PlainMath>({job, at.gemm}, tables.tile(at.middle, j), tables.lines(at.gemm, at.middle, j),
                             suspects[tile], at.inner);
  });
}

template <class Launcher>
void examine_tiles(Launcher& launcher, LayerJob job, Tiling tiling, const Attention* attention,
                   OperandSums sums) {
  const Blocks rows = tiling.rows;
  const Blocks columns = tiling.columns;
  const Index tile_count = job.batch.size() * tiling.count();
  const Index row_count = job.batch.size() * columns.count * rows.extent;
  const Index column_count = job.batch.size() * rows.count * columns.extent;
  const TileTables tables{tiling, launcher.template allocate<Attention>(tile_count),
                          launcher.template allocate<Line>(row_count),
                          launcher.template allocate<Line>(column_count)};

  launcher.for_each(tile_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, columns.count);
    tables.attention[thread] = {};
    if (!attention[at.gemm].any()) return;
    const Check tile{Check::Level::tile, tables.tile(at.middle, at.inner), sums.w.of(at.gemm, at.middle),
                     sums.x.of(at.gemm, at.inner)};
    const Sides sides{
        PlainMath::dot(tile.w_sums, 1, tile.x_sums, 1, sums.x.length),
        PlainMath::sum(sums.rows.of(at.gemm, at.inner) + tile.area.rows.begin, 1, tile.area.rows.size())};
    tables.attention[thread] = test_tile({job, at.gemm}, attention[at.gemm], tables.tiling, tile, sides);
  });
  launcher.for_each(row_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, columns.count, rows.extent);
    const Attention why = tables.attention[tables.index(at.gemm, at.inner / rows.size, at.middle)];
    if (!why.any()) return;
    const GemmJob one(job, at.gemm);
    const double* x_sums = sums.x.of(at.gemm, at.middle);
    tables.rows[thread] =
        test_line(one, why, row_check(at.inner, columns[at.middle], x_sums),
                  {row_checksum(one.gemm, at.inner, x_sums), sums.rows.of(at.gemm, at.middle)[at.inner]});
  });
  launcher.for_each(column_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, columns.extent);
    const Attention why = tables.attention[tables.index(at.gemm, at.middle, at.inner / columns.size)];
    if (!why.any()) return;
    const GemmJob one(job, at.gemm);
    const double* w_sums = sums.w.of(at.gemm, at.middle);
    tables.columns[thread] = test_line(one, why, column_check(rows[at.middle], at.inner, w_sums),
                                       {column_checksum(one.gemm, at.inner, w_sums),
                                        column_sum<PlainMath>(one.gemm, rows[at.middle], at.inner)});
  });
  if (job.protection.checksums) repair_tiles(launcher, job, tables);
}

}  // namespace abft::launches
