#include "kernels/cpu/range_test.h"

#include <mutex>

#include "kernels/common/guard.h"
#include "kernels/cpu/patches.h"

namespace abft {
namespace {

void test_one_by_one(const GemmJob& job) {
  for (int row = 0; row < job.gemm.shape.m; ++row) {
    for (int column = 0; column < job.gemm.shape.n(); ++column) {
      if (!job.layer.protection.range.passes(job.gemm.output(row, column)))
        settle_out_of_range<simd::Math>(job, row, column);
    }
  }
}

// Some of a sample's outputs, by their places in memory.
void test_stretch(const LayerJob& job, Index sample, Index begin, Index end) {
  const GemmShape& shape = job.shape();
  const OutputView& y = job.batch.first.y;
  const RangeTest& range = job.protection.range;
  const float* first = y.data + sample * y.sample;
  for (Index at = begin; (at += simd::count_within(first + at, end - at, range.lowest, range.highest)) < end;
       ++at) {
    const auto along = [at](Index step, int size) {
      return size > 1 ? static_cast<int>(at / step % size) : 0;
    };
    settle_out_of_range<simd::Math>({job, sample * shape.gemms + along(y.gemm, shape.gemms)},
                                    along(y.row, shape.m), along(y.column, shape.n()));
  }
}

}  // namespace

void test_range(const LayerJob& job, ShareOut share_out) {
  const GemmShape& shape = job.shape();
  const OutputView& y = job.batch.first.y;
  const Index values = Index{shape.gemms} * shape.m * shape.n();
  const bool dense =
      (shape.gemms - 1) * y.gemm + (shape.m - 1) * y.row + (shape.n() - 1) * y.column == values - 1;
  for (Index index = 0; !dense && index < job.batch.size(); ++index) test_one_by_one({job, index});

  std::mutex counting;
  for (Index sample = 0; dense && sample < job.batch.samples; ++sample) {
    share_out(values, [&](Index begin, Index end) {
      Tally tally;
      std::uint8_t is_unrepaired = 0;
      LayerJob part = job;
      part.tally = &tally;
      part.unrepaired = {&is_unrepaired, job.batch.first_sample + sample};
      test_stretch(part, sample, begin, end);
      const std::scoped_lock lock(counting);
      *job.tally += tally;
      if (is_unrepaired != 0) flag_as_unrepaired<simd::Math>({job, sample * shape.gemms});
    });
  }
}

}  // namespace abft
