#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <vector>

#include "kernels/backend.h"
#include "kernels/common/inject.h"
#include "kernels/common/protect.h"
#include "kernels/cpu/operand_sums.h"
#include "kernels/cpu/simd.h"

namespace abft {
namespace {

using simd::Math;

void sum_weight_blocks(const Gemm& gemm, const Blocks& rows, double* sums) {
  for (int block = 0; block < rows.count; ++block) {
    sum_weight_rows(gemm, rows[block], sums + Index{block} * gemm.shape.k());
  }
}

class CpuBackend final : public Backend {
 public:
  void sum_weights(const Gemm& gemm, int block, double* sums) override {
    const Blocks rows(gemm.shape.m, block);
    const GemmBatch batch{gemm};
    for (Index index = 0; index < batch.size(); ++index) {
      sum_weight_blocks(batch[index], rows, sums + index * rows.count * gemm.shape.k());
    }
  }

  void inject(const LayerJob& job) override {
    for (Index index = 0; index < job.batch.size(); ++index) {
      const FaultStream stream = job.stream(index);
      places_.resize(stream.count());
      if (places_.empty()) continue;
      job.tally->flips += places_.size();
      for (Count flip = 0; flip < places_.size(); ++flip) places_[flip] = stream.place(flip);
      sort_(reinterpret_cast<std::uint64_t*>(places_.data()), places_.size(), hwy::SortAscending());
      const Gemm gemm = job.batch[index];
      const Count* end = places_.data() + places_.size();
      for (const Count* place = places_.data(); place != end;) {
        place = patch_element<Math>(gemm, job.faults.format, place, end);
      }
    }
  }

  void protect(const LayerJob& job) override {
    const Gemm& first = job.batch.first;
    const GemmShape& shape = first.shape;
    WindowSums windows(shape);
    // The groups of a convolution lie side by side. Summing them together keeps depthwise layers in SIMD.
    const bool side_by_side =
        first.x.gemm == shape.channels * first.x.channel && first.y.gemm == shape.m * first.y.row;
    const int together = side_by_side ? shape.gemms : 1;
    for (Index start = 0; start < job.batch.size(); start += together) {
      const Gemm gemm = job.batch[start];
      const int channels = together * shape.channels;
      all_x_sums_.assign(Index{channels} * shape.taps(), 0.0);
      windows.add(gemm.x, channels, all_x_sums_.data(), channels);
      all_row_sums_.assign(Index{together} * shape.m, 0.0);
      simd::add_terms(gemm.y.data, {shape.n(), gemm.y.column}, {together * shape.m, gemm.y.row},
                      all_row_sums_.data());
      for (int member = 0; member < together; ++member) {
        check(job, start + member, x_sums_of(shape, member, together),
              &all_row_sums_[Index{member} * shape.m]);
      }
    }
  }

 private:
  const double* x_sums_of(const GemmShape& shape, int member, int together) {
    if (together == 1) return all_x_sums_.data();
    x_sums_.resize(shape.k());
    for (Index tap = 0; tap < shape.taps(); ++tap) {
      for (Index channel = 0; channel < shape.channels; ++channel) {
        x_sums_[tap * shape.channels + channel] =
            all_x_sums_[(tap * together + member) * shape.channels + channel];
      }
    }
    return x_sums_.data();
  }

  // αW by block of rows: from the job where W is fixed, else summed now.
  const double* w_sums_of(const LayerJob& job, Index index, const double* prepared, const Blocks& rows) {
    const Index length = Index{rows.count} * job.batch.first.shape.k();
    if (prepared) return prepared + job.batch.gemm_of(index) * length;
    w_sums_.resize(length);
    sum_weight_blocks(job.batch[index], rows, w_sums_.data());
    return w_sums_.data();
  }

  void check(const LayerJob& job, Index index, const double* x_sums, const double* row_sums) {
    const GemmShape& shape = job.batch.first.shape;
    const int k = shape.k();
    const double* w_sums = w_sums_of(job, index, job.weight_sums.whole, Blocks(shape.m, 0));
    const Detection found{.checksum = simd::dot(w_sums, x_sums, k),
                          .output_sum = PlainMath::sum(row_sums, 1, shape.m),
                          .largest_x_sum = simd::largest_magnitude(x_sums, k),
                          .largest_w_sum = job.weight_sums.whole ? 0 : simd::largest_magnitude(w_sums, k)};
    const Attention attention{detect(job, found), job.surveys_lines(index)};
    if (attention.any()) examine_tiles(job, index, attention, x_sums, row_sums);
  }

  void examine_tiles(const LayerJob& job, Index index, Attention attention, const double* x_sums,
                     const double* row_sums) {
    const Gemm gemm = job.batch[index];
    const int k = gemm.shape.k();
    const Tiling tiling(gemm.shape, job.protection.block);
    const double* block_w_sums = w_sums_of(job, index, job.weight_sums.by_block, tiling.rows);
    rows_.resize(gemm.shape.m);
    columns_.resize(gemm.shape.n());
    for (int j = 0; j < tiling.columns.count; ++j) {
      const Span columns = tiling.columns[j];
      if (tiling.columns.count > 1) {
        sum_column_block(gemm, columns);
        x_sums = block_x_sums_.data();
        row_sums = block_row_sums_.data();
      }
      for (int i = 0; i < tiling.rows.count; ++i) {
        const Tile tile{tiling.rows[i], columns};
        const double* w_sums = block_w_sums + Index{i} * k;
        const Attention why = test_tile(job, attention, tiling, tile, Math::dot(w_sums, 1, x_sums, 1, k),
                                        PlainMath::sum(row_sums + tile.rows.begin, 1, tile.rows.size()));
        if (!why.any()) continue;
        for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
          rows_[row] = test_line(job, why, row_checksum<Math>(gemm, row, x_sums), row_sums[row]);
        }
        for (int column = columns.begin; column < columns.end; ++column) {
          columns_[column] = test_line(job, why, column_checksum<Math>(gemm, column, w_sums),
                                       column_sum<Math>(gemm, tile.rows, column));
        }
        if (why.alarm) repair(job, gemm, tile);
      }
    }
  }

  void sum_column_block(const Gemm& gemm, Span columns) {
    block_x_sums_.resize(gemm.shape.k());
    sum_input_columns(gemm, columns, block_x_sums_.data());
    block_row_sums_.assign(gemm.shape.m, 0.0);
    simd::add_terms(&gemm.output(0, columns.begin), {columns.size(), gemm.y.column},
                    {gemm.shape.m, gemm.y.row}, block_row_sums_.data());
  }

  void repair(const LayerJob& job, const Gemm& gemm, const Tile& tile) {
    const TileLines lines{rows_.data(), columns_.data()};
    const Suspects suspects = locate(*job.tally, tile, lines);
    for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
      repair_column<Math>(job, gemm, tile, lines, suspects, column);
    }
  }

  hwy::Sorter sort_;

  // Scratch space, kept between calls.
  std::vector<Count> places_;
  std::vector<double> all_x_sums_;
  std::vector<double> all_row_sums_;
  std::vector<double> x_sums_;
  std::vector<double> w_sums_;
  std::vector<double> block_x_sums_;
  std::vector<double> block_row_sums_;
  std::vector<Line> rows_;
  std::vector<Line> columns_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace abft
