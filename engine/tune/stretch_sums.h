#pragma once

#include <array>
#include <vector>

#include "engine/tune/forecast.h"

namespace abft {

using ByT2 = std::array<Outlook, menu::kT2.size()>;

// A GEMM with a few errors has one outcome over long stretches of T1, so outcomes are summed by stretch.
// Nothing is subtracted, as outlooks differ by many orders of magnitude.
class StretchSums {
 public:
  // Both ends are steps of T1, and belong to the stretch.
  ByT2& of(int lowest, int highest) { return sums_[lowest * kT1s + highest]; }

  std::vector<ByT2> at_each_t1() const {
    std::vector<ByT2> totals(kT1s);
    for (std::size_t lowest = 0; lowest < kT1s; ++lowest) {
      ByT2 covering;
      for (std::size_t t1 = kT1s; t1-- > lowest;) {
        add(covering, sums_[lowest * kT1s + t1]);
        add(totals[t1], covering);
      }
    }
    return totals;
  }

 private:
  static constexpr std::size_t kT1s = menu::kT1.size();

  static void add(ByT2& sums, const ByT2& more) {
    for (std::size_t t2 = 0; t2 < sums.size(); ++t2) sums.at(t2) += more.at(t2);
  }

  std::vector<ByT2> sums_ = std::vector<ByT2>(kT1s * kT1s);
};

}  // namespace abft
