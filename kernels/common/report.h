#pragma once

#include <array>
#include <cmath>
#include <initializer_list>

#include "kernels/common/host_device.h"

// Holds what the kernels count and survey.
namespace abft {

// Each counter of a Tally, and whether results list it. This is the only list of them.
// clang-format off
#define ABFT_COUNTERS(COUNTER)                                                                       \
  COUNTER(flips, true)               /* In the first run, and so the same for every method. */       \
  COUNTER(extra_flips, true)         /* In further runs, recomputations and faulty checks. */        \
  COUNTER(checked, true)             /* GEMMs that were compared with their checksum. */             \
  COUNTER(alarms, true)              /* Those that failed, poisoned ones included. */                \
  COUNTER(poisoned, true)            /* Those whose operands were too large for checksums. */        \
  COUNTER(corrected, true)           /* From here to `recomputed`, elements of Y are counted. */     \
  COUNTER(zeroed, true)                                                                              \
  COUNTER(clamped, true)                                                                             \
  COUNTER(ignored, true)                                                                             \
  COUNTER(out_of_range, true)                                                                        \
  COUNTER(recomputed, true)          /* Once for each attempt. */                                    \
  COUNTER(faulty_lines, true)        /* Rows and columns over T2. */                                 \
  COUNTER(uncorrectable_lines, true) /* Those that lie in the next. */                               \
  COUNTER(uncorrectable_tiles, true) /* Tiles with several faulty rows and several faulty columns. */ \
  COUNTER(tiles_tested, false)       /* Against T1. */                                               \
  COUNTER(lines_located, false)      /* The sum of m + n over the m×n tiles that were searched. */   \
  COUNTER(cells_located, false)      /* The sum of mn over the same tiles. */                        \
  COUNTER(voted, false)              /* GEMMs whose runs were compared with each other. */           \
  COUNTER(reruns, false)             /* Whole runs of a GEMM after its first. */                     \
  COUNTER(range_tested, false)       /* GEMMs. */
// clang-format on

// What happened in some GEMMs. It has only integers, so that totals do not depend on the order of threads or
// shards.
struct Tally {
#define ABFT_DECLARE(name, is_listed) Count name = 0;
  ABFT_COUNTERS(ABFT_DECLARE)
#undef ABFT_DECLARE

  Tally& operator+=(const Tally& other);
  bool operator==(const Tally&) const = default;
};

struct Counter {
  const char* name;
  Count Tally::* member;
  bool is_listed;
};

#define ABFT_DESCRIBE(name, is_listed) Counter{#name, &Tally::name, is_listed},
inline constexpr std::array kCounters{ABFT_COUNTERS(ABFT_DESCRIBE)};
#undef ABFT_DESCRIBE

inline Tally& Tally::operator+=(const Tally& other) {
  for (const Counter& counter : kCounters) this->*counter.member += other.*counter.member;
  return *this;
}

// Deviations on a log scale. The first bin holds all below 1e-12, and the last finite one all from 1e12.
struct Histogram {
  static constexpr int kLowestDecade = -12;
  static constexpr int kBinsPerDecade = 4;
  static constexpr int kFiniteBins = 24 * kBinsPerDecade + 2;

  Count finite[kFiniteBins] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is host-only.
  Count non_finite = 0;

  static double lower_edge(int bin) {
    return std::pow(10.0, kLowestDecade + static_cast<double>(bin - 1) / kBinsPerDecade);
  }

  ABFT_HD void add(double deviation) {
    if (!std::isfinite(deviation)) return add_to(non_finite, 1);
    const double bin = floor((log10(deviation) - kLowestDecade) * kBinsPerDecade) + 1;
    add_to(finite[static_cast<int>(larger(0.0, smaller(bin, kFiniteBins - 1.0)))], 1);
  }

  Histogram& operator+=(const Histogram& other) {
    for (int bin = 0; bin < kFiniteBins; ++bin) finite[bin] += other.finite[bin];
    non_finite += other.non_finite;
    return *this;
  }
};

// The largest magnitudes met. On clean data they give the round-off floors and the poison limits.
struct Peaks {
  double x_sum = 0;
  double w_sum = 0;
  double gemm_deviation = 0;
  double tile_deviation = 0;
  double line_deviation = 0;

  Peaks& operator+=(const Peaks& other) {
    for (auto field : {&Peaks::x_sum, &Peaks::w_sum, &Peaks::gemm_deviation, &Peaks::tile_deviation,
                       &Peaks::line_deviation}) {
      raise_to(this->*field, other.*field);
    }
    return *this;
  }
};

// Deviations as they stand before any repair, whatever the thresholds say. Never charged as overhead.
struct Survey {
  Peaks peaks;
  Histogram msd;
  Histogram rcsd;

  ABFT_HD void add_gemm(double deviation, double largest_x_sum, double largest_w_sum) {
    raise_to(peaks.gemm_deviation, deviation);
    raise_to(peaks.x_sum, largest_x_sum);
    raise_to(peaks.w_sum, largest_w_sum);
    msd.add(deviation);
  }
  ABFT_HD void add_tile(double deviation) { raise_to(peaks.tile_deviation, deviation); }
  ABFT_HD void add_line(double deviation, bool in_histogram) {
    raise_to(peaks.line_deviation, deviation);
    if (in_histogram) rcsd.add(deviation);
  }

  Survey& operator+=(const Survey& other) {
    peaks += other.peaks;
    msd += other.msd;
    rcsd += other.rcsd;
    return *this;
  }
};

}  // namespace abft
