#pragma once

#include "kernels/common/gemm_view.h"
#include "kernels/common/report.h"

// Turns counts of what the protector did into arithmetic operations. docs/method.md has the table.
namespace abft {

struct Operations {
  double multiplications = 0;
  double additions = 0;

  double total() const { return multiplications + additions; }
  Operations operator+(const Operations& other) const {
    return {multiplications + other.multiplications, additions + other.additions};
  }
};

// The arithmetic that a method adds, beside that of the GEMMs which it protects.
struct Cost {
  Operations detection;
  Operations recovery;
  double gemm_operations = 0;

  Operations extra() const { return detection + recovery; }
  double share(double operations) const { return gemm_operations > 0 ? operations / gemm_operations : 0; }
  double overhead() const { return share(extra().total()); }
  Cost& operator+=(const Cost& other);
};

// `inferences` is samples × trials. αW of a fixed weight is computed offline, so it is free.
Cost cost_of(const Tally& tally, const GemmShape& shape, Count inferences);

}  // namespace abft
