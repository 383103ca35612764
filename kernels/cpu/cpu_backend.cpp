#include "kernels/cpu/cpu_backend.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "kernels/common/guard.h"
#include "kernels/cpu/broken_elements.h"
#include "kernels/cpu/injector.h"
#include "kernels/cpu/line_checksums.h"
#include "kernels/cpu/operand_sums.h"
#include "kernels/cpu/patches.h"
#include "kernels/cpu/range_test.h"
#include "kernels/cpu/tile_search.h"

namespace abft {
namespace {

using simd::Math;

constexpr int kWeightsPerOutput = 16;  // With more, W is what a batch has to keep in the cache.
constexpr int kSmallestCheapBlock = 8;
constexpr Index kMostCheapSums = 1 << 16;

void sum_weight_blocks(const Gemm& gemm, const Blocks& rows, double* sums) {
  for (int block = 0; block < rows.count; ++block) {
    sum_weight_rows(gemm, rows[block], sums + Index{block} * gemm.shape.k());
  }
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(ShareOut share_out) : share_out_(share_out) {}

  void sum_weights(const Gemm& gemm, int block, double* sums) override {
    const Blocks rows(gemm.shape.m, block);
    const GemmBatch batch{gemm};
    for (Index index = 0; index < batch.size(); ++index) {
      sum_weight_blocks(batch[index], rows, sums + index * rows.count * gemm.shape.k());
    }
  }

  void round(Rounding first, Rounding second) override {
    for (const Rounding& one : {first, second}) {
      const Index length = one.source.length > 0 ? one.source.length : one.count;
      for (Index at = 0; at < one.count; at += length)
        simd::round(one.from + one.source.offset_of(at), one.to + at, length, one.encoding, one.factor);
    }
  }

  void finish(float* y, Index pixels, int channels, const Finish& steps) override {
    simd::finish(y, pixels, channels, steps);
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return {::operator new(bytes), [](void* memory) { ::operator delete(memory); }};
  }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }

 private:
  // Sample by sample, which keeps X and Y in the cache, unless W is far larger than they are.
  int plan(const LayerJob& job) override {
    const GemmShape& shape = job.shape();
    windows_.reset();
    if (job.needs_checksums()) windows_.emplace(shape);
    return shape.fixed_weight && shape.k() > kWeightsPerOutput * shape.n() ? job.batch.samples : 1;
  }

  // X is summed first because that reads it in order, which brings it into the cache for the faults.
  void begin(const LayerJob& job) override {
    if (windows_) sum_inputs(job.batch, *windows_);
  }

  void break_sums(LayerJob& job) override { apply_broken_elements(job); }
  SortedPlaces inject(const LayerJob& job) override { return injector_.inject(job); }

  void scan(const LayerJob& job) override {
    charge_scan(*job.tally, job.protection, job.batch.size());
    if (job.protection.range.enabled) test_range(job, share_out_);
    if (job.needs_checksums()) sum_outputs(job);
  }

  // The groups of a convolution lie side by side. Summing them together keeps depthwise layers in SIMD.
  static int gemms_side_by_side(const Gemm& first) {
    const GemmShape& shape = first.shape;
    return first.x.gemm == shape.channels * first.x.channel && first.y.gemm == shape.m * first.y.row
               ? shape.gemms
               : 1;
  }

  void sum_inputs(const GemmBatch& batch, WindowSums& windows) {
    const GemmShape& shape = batch.first.shape;
    const int together = gemms_side_by_side(batch.first);
    const int channels = together * shape.channels;
    x_sums_.assign(batch.size() * shape.k(), 0.0);
    for (Index start = 0; start < batch.size(); start += together) {
      double* sums = &x_sums_[start * shape.k()];
      windows.add(batch[start].x, channels, sums, channels);
      if (together == 1) continue;
      by_tap_.assign(sums, sums + Index{together} * shape.k());
      for (Index member = 0; member < together; ++member) {
        for (Index tap = 0; tap < shape.taps(); ++tap) {
          for (Index channel = 0; channel < shape.channels; ++channel)
            *sums++ = by_tap_[(tap * together + member) * shape.channels + channel];
        }
      }
    }
  }

  // By block of columns where that is hardly dearer, which spares an alarm its own trip through Y.
  void sum_outputs(const LayerJob& job) {
    const GemmShape& shape = job.shape();
    const int together = gemms_side_by_side(job.batch.first);
    const Blocks tiled(shape.n(), job.protection.block);
    const bool is_cheap = together == 1 && job.batch.first.y.row == 1 && tiled.size >= kSmallestCheapBlock &&
                          Index{tiled.count} * shape.m <= kMostCheapSums;
    const Blocks columns = is_cheap ? tiled : Blocks(shape.n(), 0);
    row_sums_each_ = Index{columns.count} * shape.m;
    row_sums_.resize(job.batch.size() * row_sums_each_);
    for (Index start = 0; start < job.batch.size(); start += together) {
      const OutputView y = job.batch[start].y;
      simd::sum_blocks(y.data, columns, y.column, {together * shape.m, y.row},
                       &row_sums_[start * row_sums_each_]);
    }
  }

  std::span<const double> row_sums_of(const GemmJob& job) const {
    return std::span(row_sums_).subspan(job.index * row_sums_each_, row_sums_each_);
  }

  void check(const LayerJob& job) override {
    const GemmShape& shape = job.shape();
    const Index k = shape.k();
    // Without tiles, all rows of W meet one Xαᵀ for each sample. Those wait, and share a trip through W.
    const bool share_weights =
        job.batch.samples > 1 && shape.gemms == 1 && Tiling(shape, job.protection.block).count() == 1;
    waiting_.clear();
    for (Index index = 0; index < job.batch.size(); ++index) {
      const GemmJob one(job, index);
      double* x_sums = &x_sums_[index * k];
      const CheckReason reason = test_whole(one, x_sums);
      if (!reason.any()) continue;
      if (!share_weights) {
        examine_tiles(one, reason, x_sums, nullptr);
        continue;
      }
      std::memmove(&x_sums_[waiting_.size() * k], x_sums, k * sizeof(double));
      waiting_.emplace_back(index, reason);
    }
    if (waiting_.empty()) return;
    shared_checksums_.resize(waiting_.size() * shape.m);
    simd::row_checksums(job.batch.first, {0, shape.m}, x_sums_.data(), static_cast<int>(waiting_.size()),
                        shared_checksums_.data());
    for (Index place = 0; const auto& [index, reason] : waiting_) {
      examine_tiles({job, index}, reason, &x_sums_[place * k], &shared_checksums_[place * shape.m]);
      ++place;
    }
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
      disturb_vector<Math>(job, CheckSum::weights, level, {rows[block], {}}, &w_sums_[block * k], counted);
    return w_sums_.data();
  }

  CheckReason test_whole(const GemmJob& job, double* x_sums) {
    const GemmShape& shape = job.gemm.shape;
    const int k = shape.k();
    if (job.layer.has_faulty_checks())
      disturb_vector<Math>(job, CheckSum::inputs, Check::Level::gemm, whole_of(shape), x_sums, true);
    const double* w_sums = w_sums_of(job, Check::Level::gemm, Blocks(shape.m, 0), true);
    const Detection found{
        .compared = {simd::dot(w_sums, x_sums, k),
                     Math::sum(row_sums_of(job).data(), 1, static_cast<int>(row_sums_each_))},
        .w_sums = w_sums,
        .x_sums = x_sums,
        .largest_x_sum = simd::largest_magnitude(x_sums, k),
        .largest_w_sum = shape.fixed_weight ? 0 : simd::largest_magnitude(w_sums, k)};
    return {detect<Math>(job, found), job.layer.surveys_lines(job.index)};
  }

  // `row_checksums` may be null.
  void examine_tiles(const GemmJob& job, CheckReason reason, const double* x_sums,
                     const double* row_checksums) {
    const Tiling tiling(job.gemm.shape, job.layer.protection.block);
    const double* block_w_sums = w_sums_of(job, Check::Level::tile, tiling.rows, reason.alarm);
    tiles_.examine(job, reason, {block_w_sums, x_sums, row_sums_of(job), row_checksums});
  }

  ShareOut share_out_;
  std::optional<WindowSums> windows_;
  Injector injector_;
  TileSearch tiles_;

  // Scratch space, kept between calls.
  AlignedSums x_sums_;    // [gemm][K]
  AlignedSums row_sums_;  // [gemm][column block][M]
  Index row_sums_each_ = 0;
  AlignedSums w_sums_;
  AlignedSums by_tap_;
  AlignedSums shared_checksums_;
  std::vector<std::pair<Index, CheckReason>> waiting_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(ShareOut share_out) {
  return std::make_unique<CpuBackend>(share_out);
}

std::unique_ptr<Backend> make_cpu_backend() {
  return make_cpu_backend([](Index count, const PartOfWork& work) { work(0, count); });
}

}  // namespace abft
