#pragma once

#include <memory>

#include "kernels/common/gemm_view.h"
#include "kernels/common/number_format.h"

namespace abft {

// The clean GEMMs of a layer with a fixed weight, planned and packed once. A linear layer is a 1×1
// convolution. X and Y have their channels last, and W is outputs × taps × channels.
class Convolution {
 public:
  // `shape.gemms` is the number of groups.
  struct Form {
    GemmShape shape;
    int images = 1;
  };

  virtual ~Convolution() = default;

  // On the calling thread alone, which any number may do at once. Idle images' outputs may be left unwritten.
  virtual void run(const float* x, float* y, Idle idle) const = 0;
};

// oneDNN's.
std::unique_ptr<Convolution> make_direct_convolution(const Convolution::Form& form, const float* w);

// oneDNN's, for operands that int8 holds at these scales. It multiplies integers where the CPU can do so
// exactly.
std::unique_ptr<Convolution> make_int8_convolution(const Convolution::Form& form, const float* w,
                                                   Scales scales);

// oneDNN's, for GEMMs whose W is an activation. In W and X one of the two steps is 1, and Y is row by row.
void multiply_activations(const GemmBatch& batch);

// Winograd's F(2×2, 3×3), for an undilated, ungrouped 3×3 kernel at stride 1.
std::unique_ptr<Convolution> make_winograd_convolution(const Convolution::Form& form, const float* w);
bool winograd_is_faster(const Convolution::Form& form);

inline std::unique_ptr<Convolution> make_convolution(const Convolution::Form& form, const float* w) {
  return winograd_is_faster(form) ? make_winograd_convolution(form, w) : make_direct_convolution(form, w);
}

}  // namespace abft
