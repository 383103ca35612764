#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <vector>

#include "kernels/backend.h"
#include "kernels/common/guard.h"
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

  void round(const float* from, float* to, Index count, Encoding encoding) override {
    simd::round(from, to, count, encoding);
  }

  void corrupt_inputs(const LayerJob& job) override { inject(job); }

  void run(const LayerJob& given) override {
    LayerJob job = given;
    charge_batch(job);
    if (job.faults.any() && !job.corrupts_inputs()) job.stored = inject(job);
    if (job.protection.range.enabled) test_range(job);
    if (job.needs_checksums()) protect(job);
  }

 private:
  // Returns the faults that stay in stored weights.
  [[gnu::flatten]] SortedPlaces inject(const LayerJob& job) {
    const PlaceOrder order(job);
    const bool stay = job.faults.model.site == FaultSite::weights;
    places_.clear();
    for (Index index = 0; index < job.batch.size(); ++index) {
      if (!stay) places_.clear();
      const std::size_t first = places_.size();
      for (int run = 0; run < job.runs(); ++run) {
        const FaultStream stream = job.stream(index, run);
        for (Count flip = stream.count(order.exposure, job.shape().gemms); flip > 0; --flip)
          places_.push_back(order.of(index, run, stream.place(order.exposure, flip - 1)));
      }
      if (places_.size() == first) continue;
      sort_(reinterpret_cast<std::uint64_t*>(&places_[first]), places_.size() - first, hwy::SortAscending());
      const GemmJob one(job, index);
      for (SortedPlaces places{&places_[first], places_.data() + places_.size()}; places.next != places.end;)
        patch_unit<Math>(one, order, places);
    }
    return stay ? SortedPlaces{places_.data(), places_.data() + places_.size()} : SortedPlaces();
  }

  static void test_range(const LayerJob& job) {
    const GemmShape& shape = job.shape();
    const OutputView& y = job.batch.first.y;
    const RangeTest& range = job.protection.range;
    const Index values = Index{shape.gemms} * shape.m * shape.n();
    const bool dense =
        (shape.gemms - 1) * y.gemm + (shape.m - 1) * y.row + (shape.n() - 1) * y.column == values - 1;
    for (Index index = 0; !dense && index < job.batch.size(); ++index) {
      const GemmJob one(job, index);
      for (int row = 0; row < shape.m; ++row) {
        for (int column = 0; column < shape.n(); ++column) {
          if (!range.passes(one.gemm.output(row, column))) settle_out_of_range<Math>(one, row, column);
        }
      }
    }
    for (Index image = 0; dense && image < job.batch.images; ++image) {
      const float* first = y.data + image * y.image;
      for (Index at = 0;
           (at += simd::count_within(first + at, values - at, range.lowest, range.highest)) < values; ++at) {
        const auto along = [at](Index step, int size) {
          return size > 1 ? static_cast<int>(at / step % size) : 0;
        };
        settle_out_of_range<Math>({job, image * shape.gemms + along(y.gemm, shape.gemms)},
                                  along(y.row, shape.m), along(y.column, shape.n()));
      }
    }
  }

  void protect(const LayerJob& job) {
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
        check({job, start + member}, x_sums_of(shape, member, together),
              &all_row_sums_[Index{member} * shape.m]);
      }
    }
  }

  double* x_sums_of(const GemmShape& shape, int member, int together) {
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
  const double* w_sums_of(const GemmJob& job, Check::Level level, const Blocks& rows, bool counted) {
    const Index k = job.gemm.shape.k();
    const WeightSums& prepared = job.layer.weight_sums;
    if (prepared.whole) {
      return (rows.count == 1 ? prepared.whole : prepared.by_block) +
             job.layer.batch.gemm_of(job.index) * k * rows.count;
    }
    if (level == Check::Level::tile && rows.count == 1) return w_sums_.data();
    w_sums_.resize(rows.count * k);
    sum_weight_blocks(job.gemm, rows, w_sums_.data());
    for (int block = 0; job.layer.has_faulty_checks() && block < rows.count; ++block)
      disturb_vector(job, CheckSum::weights, level, {rows[block], {}}, &w_sums_[block * k], counted);
    return w_sums_.data();
  }

  void check(const GemmJob& job, double* x_sums, const double* row_sums) {
    const GemmShape& shape = job.gemm.shape;
    const int k = shape.k();
    if (job.layer.has_faulty_checks())
      disturb_vector(job, CheckSum::inputs, Check::Level::gemm, whole_of(shape), x_sums, true);
    const double* w_sums = w_sums_of(job, Check::Level::gemm, Blocks(shape.m, 0), true);
    const Detection found{.sides = {simd::dot(w_sums, x_sums, k), PlainMath::sum(row_sums, 1, shape.m)},
                          .w_sums = w_sums,
                          .x_sums = x_sums,
                          .largest_x_sum = simd::largest_magnitude(x_sums, k),
                          .largest_w_sum = shape.fixed_weight ? 0 : simd::largest_magnitude(w_sums, k)};
    const Attention attention{detect(job, found), job.layer.surveys_lines(job.index)};
    if (attention.any()) examine_tiles(job, attention, x_sums, row_sums);
  }

  void examine_tiles(const GemmJob& job, Attention attention, const double* x_sums, const double* row_sums) {
    const Gemm& gemm = job.gemm;
    const int k = gemm.shape.k();
    const Tiling tiling(gemm.shape, job.layer.protection.block);
    const double* block_w_sums = w_sums_of(job, Check::Level::tile, tiling.rows, attention.alarm);
    block_sums_.start(gemm, tiling.columns.size);
    rows_.resize(gemm.shape.m);
    columns_.resize(gemm.shape.n());
    for (int j = 0; j < tiling.columns.count; ++j) {
      const Span columns = tiling.columns[j];
      if (tiling.columns.count > 1) {
        sum_column_block(gemm, columns);
        if (job.layer.has_faulty_checks())
          disturb_vector(job, CheckSum::inputs, Check::Level::tile, {{}, columns}, block_x_sums_.data(),
                         attention.alarm);
        x_sums = block_x_sums_.data();
        row_sums = block_row_sums_.data();
      }
      for (int i = 0; i < tiling.rows.count; ++i) {
        const Tile tile{tiling.rows[i], columns};
        const double* w_sums = block_w_sums + Index{i} * k;
        const Attention why = test_tile(job, attention, tiling, {Check::Level::tile, tile, w_sums, x_sums},
                                        {Math::dot(w_sums, 1, x_sums, 1, k),
                                         PlainMath::sum(row_sums + tile.rows.begin, 1, tile.rows.size())});
        if (!why.any()) continue;
        for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
          rows_[row] = test_line(job, why, row_check(row, columns, x_sums),
                                 {row_checksum<Math>(gemm, row, x_sums), row_sums[row]});
        }
        for (int column = columns.begin; column < columns.end; ++column) {
          columns_[column] =
              test_line(job, why, column_check(tile.rows, column, w_sums),
                        {Math::patch_dot(gemm, column, w_sums), column_sum<Math>(gemm, tile.rows, column)});
        }
        if (why.alarm) repair(job, tile);
      }
    }
  }

  void sum_column_block(const Gemm& gemm, Span columns) {
    block_x_sums_.resize(gemm.shape.k());
    block_sums_.sum(gemm, columns, block_x_sums_.data());
    block_row_sums_.assign(gemm.shape.m, 0.0);
    simd::add_terms(&gemm.output(0, columns.begin), {columns.size(), gemm.y.column},
                    {gemm.shape.m, gemm.y.row}, block_row_sums_.data());
  }

  void repair(const GemmJob& job, const Tile& tile) {
    const TileLines lines{rows_.data(), columns_.data()};
    const Suspects suspects = locate(*job.layer.tally, tile, lines);
    if (job.layer.protection.guided) {
      tries_.resize(Index{tile.rows.size()} * tile.columns.size());
      return GuidedSearch<Math>(job, tile, lines, tries_.data()).run();
    }
    for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
      repair_column<Math>(job, tile, lines, suspects, column);
    }
  }

  hwy::Sorter sort_;

  // Scratch space, kept between calls.
  BlockSums block_sums_;
  std::vector<Count> places_;

  std::vector<double> all_x_sums_;
  std::vector<double> all_row_sums_;
  std::vector<double> x_sums_;
  std::vector<double> w_sums_;
  std::vector<double> block_x_sums_;
  std::vector<double> block_row_sums_;
  std::vector<Line> rows_;
  std::vector<Line> columns_;
  std::vector<std::uint8_t> tries_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace abft
