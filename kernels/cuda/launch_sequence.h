#pragma once

#include "kernels/backend.h"
#include "kernels/common/inject.h"
#include "kernels/common/protect.h"

// The CUDA back end as a sequence of launches, each a function of one index. No launch size depends on
// a device result, so nothing waits for the host. Tests run the same sequence on the host.
//
// A Launcher provides:
//   allocate<T>(count), uninitialised and valid until release()
//   for_each(count, function), in any order
//   exclusive_sum(from, to, count) and sort(from, to, count), over Count
namespace abft::launches {

constexpr int kTermsPerThread = 64;

struct Add {
  ABFT_HD void operator()(double& total, double term) const { total += term; }
};

struct KeepLargest {
  ABFT_HD void operator()(double& largest, double term) const {
    if (!std::isnan(largest) && exceeds(fabs(term), largest)) largest = fabs(term);
  }
};

struct StoredTerms {
  const double* values;
  Index output_step;
  Index term_step;
  ABFT_HD double operator()(Index output, int term) const {
    return values[output * output_step + term * term_step];
  }
};

// Folds term(output, 0 ... terms − 1) for each output, as a tree of fixed shape: unlike atomics, that
// gives the same bits on every run.
template <class Fold, class Launcher, class Term>
const double* reduce(Launcher& launcher, Index outputs, int terms, Term term) {
  const int parts = divide_up(terms, kTermsPerThread);
  auto* partial = launcher.template allocate<double>(outputs * parts);
  launcher.for_each(outputs * parts, [=] ABFT_HD(Index thread) {
    const Index output = thread % outputs;
    double total = 0;
    for (int i = static_cast<int>(thread / outputs); i < terms; i += parts) Fold{}(total, term(output, i));
    partial[thread] = total;
  });
  return parts == 1 ? partial : reduce<Fold>(launcher, outputs, parts, StoredTerms{partial, 1, outputs});
}

ABFT_HD inline double weight_at(const Gemm& gemm, int row, int k) {
  return gemm.weights(row, k / gemm.shape.channels)[k % gemm.shape.channels * gemm.w.channel];
}

ABFT_HD inline double input_at(const Gemm& gemm, int k, int column) {
  const float* pixel = gemm.pixel(k / gemm.shape.channels, column);
  return pixel ? pixel[k % gemm.shape.channels * gemm.x.channel] : 0;
}

// Splits a thread's index into [gemm][middle][inner].
struct Coordinates {
  Index gemm;
  int middle;
  int inner;
  ABFT_HD Coordinates(Index thread, int middles, int inners)
      : gemm(thread / inners / middles),
        middle(static_cast<int>(thread / inners % middles)),
        inner(static_cast<int>(thread % inners)) {}
};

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

template <class Launcher>
void inject(Launcher& launcher, LayerJob job) {
  const Index gemms = job.batch.size();
  auto* counts = launcher.template allocate<Count>(gemms + 1);
  auto* starts = launcher.template allocate<Count>(gemms + 1);
  launcher.for_each(gemms + 1, [=] ABFT_HD(Index gemm) {
    counts[gemm] = gemm < gemms ? job.stream(gemm).count() : 0;
    add_to(job.tally->flips, counts[gemm]);
  });
  launcher.exclusive_sum(counts, starts, gemms + 1);

  // The host does not know the total, so it launches for its upper bound. Spare slots sort to the end.
  const GemmShape shape = job.batch.first.shape;
  const auto slots =
      static_cast<Index>(poisson_ceiling(expected_flips(shape, job.faults) * static_cast<double>(gemms)));
  const Count per_gemm = places_per_gemm(shape, job.faults.format);
  const Count spare = per_gemm * gemms;
  auto* drawn = launcher.template allocate<Count>(slots);
  auto* places = launcher.template allocate<Count>(slots);
  launcher.for_each(slots, [=] ABFT_HD(Index slot) {
    const auto flip = static_cast<Count>(slot);
    Index gemm = 0;
    for (Index last = gemms; gemm < last;) {
      const Index middle = (gemm + last + 1) / 2;
      if (starts[middle] <= flip) {
        gemm = middle;
      } else {
        last = middle - 1;
      }
    }
    drawn[slot] = gemm == gemms ? spare : gemm * per_gemm + job.stream(gemm).place(flip - starts[gemm]);
  });
  launcher.sort(drawn, places, slots);

  const Count per_element = places_per_element(shape, job.faults.format);
  launcher.for_each(slots, [=] ABFT_HD(Index slot) {
    const Count place = places[slot];
    const bool leads_element = slot == 0 || places[slot - 1] / per_element != place / per_element;
    if (place == spare || !leads_element) return;
    const Count gemm = place / per_gemm;
    patch_element<PlainMath>(job.batch[static_cast<Index>(gemm)], job.faults.format, places + slot,
                             places + slots, gemm * per_gemm);
  });
}

// Sums over blocks of rows or columns. A fixed weight has one set for all images.
struct BlockSums {
  const double* values;
  Index period;
  int blocks;
  int length;
  ABFT_HD const double* of(Index gemm, int block) const {
    return values + (gemm % period * blocks + block) * length;
  }
};

struct Sums {
  BlockSums w;     // αW
  BlockSums x;     // Xαᵀ
  BlockSums rows;  // Yαᵀ
};

template <class Launcher>
Sums sum_whole(Launcher& launcher, LayerJob job) {
  const GemmBatch batch = job.batch;
  const Index gemms = batch.size();
  const int m = batch.first.shape.m;
  const int k = batch.first.shape.k();
  const int n = batch.first.shape.n();
  const double* x = reduce<Add>(launcher, gemms * k, n, [=] ABFT_HD(Index output, int column) {
    return input_at(batch[output / k], static_cast<int>(output % k), column);
  });
  const double* rows = reduce<Add>(launcher, gemms * m, n, [=] ABFT_HD(Index output, int column) {
    return static_cast<double>(batch[output / m].output(static_cast<int>(output % m), column));
  });
  BlockSums w{job.weight_sums.whole, batch.first.shape.gemms, 1, k};
  if (!w.values) {
    w.period = gemms;
    w.values = reduce<Add>(launcher, gemms * k, m, [=] ABFT_HD(Index output, int row) {
      return weight_at(batch[output / k], row, static_cast<int>(output % k));
    });
  }
  return {w, {x, gemms, 1, k}, {rows, gemms, 1, m}};
}

template <class Launcher>
const Attention* detect_all(Launcher& launcher, LayerJob job, Sums sums) {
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
    const Detection found{checksums[gemm], totals[gemm], largest_x[gemm], largest_w ? largest_w[gemm] : 0};
    attention[gemm] = {detect(job, found), job.surveys_lines(gemm)};
  });
  return attention;
}

template <class Launcher>
Sums sum_blocks(Launcher& launcher, LayerJob job, Tiling tiling, const Attention* attention, Sums sums) {
  const GemmBatch batch = job.batch;
  const Index gemms = batch.size();
  const int m = sums.rows.length;
  const int k = sums.x.length;
  if (job.weight_sums.by_block) {
    sums.w = {job.weight_sums.by_block, batch.first.shape.gemms, tiling.rows.count, k};
  } else if (tiling.rows.count > 1) {
    auto* w = launcher.template allocate<double>(gemms * tiling.rows.count * k);
    sum_weight_blocks(launcher, batch, tiling.rows, attention, w);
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
  Suspects* suspects;    // Likewise.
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
void examine_tiles(Launcher& launcher, LayerJob job, Tiling tiling, const Attention* attention, Sums sums) {
  const Blocks rows = tiling.rows;
  const Blocks columns = tiling.columns;
  const Index tile_count = job.batch.size() * tiling.count();
  const Index row_count = job.batch.size() * columns.count * rows.extent;
  const Index column_count = job.batch.size() * rows.count * columns.extent;
  const TileTables tables{tiling, launcher.template allocate<Attention>(tile_count),
                          launcher.template allocate<Suspects>(tile_count),
                          launcher.template allocate<Line>(row_count),
                          launcher.template allocate<Line>(column_count)};

  launcher.for_each(tile_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, columns.count);
    tables.attention[thread] = {};
    if (!attention[at.gemm].any()) return;
    const Tile tile = tables.tile(at.middle, at.inner);
    const double checksum =
        PlainMath::dot(sums.w.of(at.gemm, at.middle), 1, sums.x.of(at.gemm, at.inner), 1, sums.x.length);
    const double total =
        PlainMath::sum(sums.rows.of(at.gemm, at.inner) + tile.rows.begin, 1, tile.rows.size());
    tables.attention[thread] = test_tile(job, attention[at.gemm], tables.tiling, tile, checksum, total);
  });
  launcher.for_each(row_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, columns.count, rows.extent);
    const Attention why = tables.attention[tables.index(at.gemm, at.inner / rows.size, at.middle)];
    if (!why.any()) return;
    const double checksum =
        row_checksum<PlainMath>(job.batch[at.gemm], at.inner, sums.x.of(at.gemm, at.middle));
    tables.rows[thread] = test_line(job, why, checksum, sums.rows.of(at.gemm, at.middle)[at.inner]);
  });
  launcher.for_each(column_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, columns.extent);
    const Attention why = tables.attention[tables.index(at.gemm, at.middle, at.inner / columns.size)];
    if (!why.any()) return;
    const Gemm gemm = job.batch[at.gemm];
    const double checksum = column_checksum<PlainMath>(gemm, at.inner, sums.w.of(at.gemm, at.middle));
    tables.columns[thread] =
        test_line(job, why, checksum, column_sum<PlainMath>(gemm, rows[at.middle], at.inner));
  });
  if (!job.protection.enabled) return;

  launcher.for_each(tile_count, [=] ABFT_HD(Index thread) {
    if (!tables.attention[thread].alarm) return;
    const Coordinates at(thread, rows.count, columns.count);
    tables.suspects[thread] =
        locate(*job.tally, tables.tile(at.middle, at.inner), tables.lines(at.gemm, at.middle, at.inner));
  });
  launcher.for_each(column_count, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows.count, columns.extent);
    const int j = at.inner / columns.size;
    const Index tile = tables.index(at.gemm, at.middle, j);
    if (!tables.attention[tile].alarm) return;
    repair_column<PlainMath>(job, job.batch[at.gemm], tables.tile(at.middle, j),
                             tables.lines(at.gemm, at.middle, j), tables.suspects[tile], at.inner);
  });
}

template <class Launcher>
class LaunchingBackend final : public Backend {
 public:
  template <class... Arguments>
  explicit LaunchingBackend(Arguments... arguments) : launcher_(arguments...) {}

  void sum_weights(const Gemm& gemm, int block, double* sums) override {
    sum_weight_blocks(launcher_, GemmBatch{gemm}, Blocks(gemm.shape.m, block), nullptr, sums);
  }

  void inject(const LayerJob& job) override {
    launches::inject(launcher_, job);
    launcher_.release();
  }

  void protect(const LayerJob& job) override {
    const Tiling tiling(job.batch.first.shape, job.protection.block);
    const Sums whole = sum_whole(launcher_, job);
    const Attention* attention = detect_all(launcher_, job, whole);
    examine_tiles(launcher_, job, tiling, attention, sum_blocks(launcher_, job, tiling, attention, whole));
    launcher_.release();
  }

 private:
  Launcher launcher_;
};

}  // namespace abft::launches
