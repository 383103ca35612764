#pragma once

#include <span>

#include "kernels/common/gemm_view.h"

// The clean GEMMs of a layer with a fixed weight, as a back end plans and packs them once.
namespace abft {

// A linear layer is a 1×1 convolution. X and Y have their channels last, and W is outputs × taps × channels.
class Convolution {
 public:
  // `shape.gemms` is the number of groups.
  struct Form {
    GemmShape shape;
    int samples = 1;

    // For a linear layer that is too large for a packed copy of W. That W then has to outlive the
    // convolution, which takes any number of columns.
    bool reads_weight_in_place = false;

    double density = 1;  // The share of a typical X that is not zero. After a ReLU it is about half.
  };

  virtual ~Convolution() = default;

  // On the calling thread alone, which any number may do at once. Idle samples' outputs may be left
  // unwritten.
  virtual void run(std::span<const float> x, float* y, Idle idle) const = 0;
};

}  // namespace abft
