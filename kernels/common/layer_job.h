#pragma once

#include <cfloat>
#include <limits>

#include "kernels/common/fault_stream.h"
#include "kernels/common/report.h"
#include "kernels/common/verdicts.h"

// Describes the faults and the protection that a back end is to apply to one layer.
namespace abft {

enum class Uncorrectable : std::uint8_t { ignore, zero, recompute, clamp };

struct RangeTest {
  bool enabled = false;  // The bounds may also be set for what replaces uncorrectable values.
  float lowest = 0;
  float highest = 0;

  ABFT_HD bool passes(float value) const { return value >= lowest && value <= highest; }
  ABFT_HD RangeTest times(float factor) const { return {enabled, factor * lowest, factor * highest}; }
};

// The thresholds in force: absolute, and already raised to their round-off floors.
struct Protection {
  bool checksums = false;
  int block = 0;
  Uncorrectable uncorrectable = Uncorrectable::ignore;  // Also what becomes of a value out of range.
  double gemm_threshold = 0;
  double tile_threshold = 0;
  double line_threshold = 0;
  double x_sum_limit = std::numeric_limits<double>::max();
  double w_sum_limit = std::numeric_limits<double>::max();
  RangeTest range;       // Comes before the checksums.
  bool guided = false;   // A failing tile's suspects are recomputed, the likeliest first.
  int runs = 1;          // Of the whole GEMM. Several vote on each element.
  double round_off = 0;  // Two computations of one element may differ by this much.

  // Outside this, a recomputed value does not stand even if it comes out twice. A fault in a stored weight or
  // in an input repeats, and so does a wild value that it causes.
  RangeTest plausible{true, std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max()};

  bool weighted =
      false;  // A second checksum of each faulty column locates its error, and rows are not tested.

  // Both ranges are so many times as wide in column 0, where a language model has its first token.
  float first_column_reach = 1;

  // What a zeroed value becomes. In front of a softmax, 0 may be the likeliest of all.
  float blank = 0;

  ABFT_HD RangeTest range_in(int column) const { return range.times(column == 0 ? first_column_reach : 1); }
  ABFT_HD RangeTest plausible_in(int column) const {
    return plausible.times(column == 0 && plausible.highest < FLT_MAX ? first_column_reach : 1);
  }
};

// Marks the samples in which the protection met a value that it could not repair.
struct Unrepaired {
  std::uint8_t* flags = nullptr;  // Optional.
  Index first_sample = 0;
};

// αW of a fixed weight, as Backend::sum_weights leaves it. Null where W is an activation.
struct WeightSums {
  const double* whole = nullptr;     // [gemm][K]
  const double* by_block = nullptr;  // [gemm][row block][K]
};

// Rows and columns are dear to survey: only `round_off` has those of every sample, and it has only their
// peaks.
enum class Surveying : std::uint8_t { none, gemms, round_off, histograms };

// All that happens to one layer's output after the library GEMM. Pointers are in the back end's memory.
struct LayerJob {
  GemmBatch batch;
  FaultSettings faults;
  Protection protection;
  WeightSums weight_sums;
  Tally* tally = nullptr;
  Survey* survey = nullptr;
  Surveying surveying = Surveying::none;
  Verdict* verdicts = nullptr;  // Optional, and only for a batch of one sample. They start as `passed`.
  SortedPlaces stored;          // The back end's note of the batch's faults in stored weights.
  Unrepaired unrepaired;

  ABFT_HD const GemmShape& shape() const { return batch.first.shape; }
  ABFT_HD Exposure exposure() const { return exposure_of(shape(), faults); }
  ABFT_HD bool needs_checksums() const { return protection.checksums || surveying != Surveying::none; }
  ABFT_HD bool corrupts_inputs() const {
    return faults.any() && faults.model.site.target == FaultSite::Target::operand;
  }
  ABFT_HD bool corrupts_weights() const {
    return faults.model.site.target == FaultSite::Target::stored_weight;
  }
  ABFT_HD bool has_faults_after_inputs() const { return faults.any() && !corrupts_inputs(); }
  ABFT_HD bool has_faulty_checks() const { return faults.model.faulty_checks && protection.checksums; }
  ABFT_HD bool surveys_lines(Index gemm) const {
    return surveying == Surveying::round_off ||
           (surveying == Surveying::histograms && batch.sample_of(gemm) % 8 == 0);
  }

  // Those that meet faults of their own.
  ABFT_HD int runs() const { return faults.model.site.is_transient ? protection.runs : 1; }
  ABFT_HD FaultStream stream(Index gemm, std::uint32_t attempt = 0) const {
    return {faults, batch.sample_of(gemm), batch.gemm_of(gemm), attempt};
  }
};

// One GEMM of a job.
struct GemmJob {
  const LayerJob& layer;
  Index index;
  Gemm gemm;
  Tally* tally;  // A block of GPU threads counts into one of its own.
  SortedPlaces stored;

  ABFT_HD GemmJob(const LayerJob& job, Index which)
      : layer(job), index(which), gemm(job.batch[which]), tally(job.tally), stored(job.stored) {}

  ABFT_HD VerdictLayout verdict_layout() const {
    return {gemm.shape, layer.protection.block, layer.batch.gemm_of(index)};
  }
};

}  // namespace abft
