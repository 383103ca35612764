#pragma once

#include <cmath>
#include <initializer_list>

#include "kernels/common/host_device.h"

namespace abft {

// Integers only, so that totals do not depend on the order of threads or shards.
struct Tally {
  Count flips = 0;          // In the first computation, and so the same for every method.
  Count checked = 0;        // GEMMs that went through detection.
  Count alarms = 0;         // Of those, the ones that failed it, poisoned ones included.
  Count poisoned = 0;       // Their operands were beyond what checksums can judge.
  Count tiles_tested = 0;   // Against T1.
  Count lines_located = 0;  // Σ(m + n) over the tiles that were searched.
  Count cells_located = 0;  // Σ mn over the same tiles.
  Count corrected = 0;      // This and the next two count elements of Y.
  Count zeroed = 0;
  Count ignored = 0;
  Count faulty_lines = 0;         // Rows and columns over T2.
  Count uncorrectable_tiles = 0;  // Those with several faulty rows and several faulty columns,
  Count uncorrectable_lines = 0;  // and their faulty lines.
  Count extra_flips = 0;          // In repeated runs, recomputations and faulty checks.
  Count voted = 0;                // GEMMs that ran three times.
  Count range_tested = 0;         // GEMMs.
  Count out_of_range = 0;         // Elements.
  Count recomputed = 0;           // Each time that an element was.

  Tally& operator+=(const Tally& other) {
    for (auto field :
         {&Tally::flips, &Tally::checked, &Tally::alarms, &Tally::poisoned, &Tally::tiles_tested,
          &Tally::lines_located, &Tally::cells_located, &Tally::corrected, &Tally::zeroed, &Tally::ignored,
          &Tally::faulty_lines, &Tally::uncorrectable_tiles, &Tally::uncorrectable_lines, &Tally::extra_flips,
          &Tally::voted, &Tally::range_tested, &Tally::out_of_range, &Tally::recomputed}) {
      this->*field += other.*field;
    }
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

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
