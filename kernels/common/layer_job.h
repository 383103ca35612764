#pragma once

#include <limits>

#include "kernels/common/fault_stream.h"
#include "kernels/common/report.h"

namespace abft {

enum class Uncorrectable : std::uint8_t { ignore, zero };

// The thresholds in force: absolute, and already raised to their round-off floors.
struct Protection {
  bool enabled = false;
  int block = 0;
  Uncorrectable uncorrectable = Uncorrectable::ignore;
  double gemm_threshold = 0;
  double tile_threshold = 0;
  double line_threshold = 0;
  double x_sum_limit = std::numeric_limits<double>::max();
  double w_sum_limit = std::numeric_limits<double>::max();
};

// αW of a fixed weight, as Backend::sum_weights leaves it. Null where W is an activation.
struct WeightSums {
  const double* whole = nullptr;     // [gemm][K]
  const double* by_block = nullptr;  // [gemm][row block][K]
};

// All that happens to one layer's output after the library GEMM. Pointers are in the back end's memory.
struct LayerJob {
  GemmBatch batch;
  FaultSettings faults;
  Protection protection;
  WeightSums weight_sums;
  Tally* tally = nullptr;
  Survey* survey = nullptr;    // Optional.
  int survey_lines_every = 1;  // Rows and columns are surveyed for images at multiples of this index.

  ABFT_HD bool needs_checksums() const { return protection.enabled || survey != nullptr; }
  ABFT_HD bool surveys_lines(Index gemm) const {
    return survey != nullptr && batch.image_of(gemm) % survey_lines_every == 0;
  }
  ABFT_HD FaultStream stream(Index gemm) const {
    return {faults, batch.first.shape, batch.image_of(gemm), batch.gemm_of(gemm)};
  }
};

}  // namespace abft
