#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "engine/model/torch.h"
#include "engine/protection/quantisation.h"
#include "kernels/backend.h"

// Keeps what is derived from a fixed weight between passes.
namespace abft {

// A fixed weight in one number format, packed for the library.
class PackedWeight {
 public:
  PackedWeight(at::Tensor weight, at::Tensor output_scale, std::unique_ptr<Convolution> planned)
      : values(std::move(weight)), scale(std::move(output_scale)), convolution(std::move(planned)) {}

  // αW, for each block of rows.
  at::Tensor sums(const Gemm& gemm, int block, Backend& backend) const;

  // On the CPU, for X with its channels last. LibTorch would pack W anew in each call, which takes a quarter
  // of the time for one image. This keeps the packed copy.
  at::Tensor convolve(const at::Tensor& x, at::IntArrayRef stride, at::IntArrayRef padding,
                      at::IntArrayRef dilation) const;

  const at::Tensor values;
  const at::Tensor scale;  // The GEMM node's. In int8 it also takes each channel back to the model's units.
  const std::unique_ptr<Convolution> convolution;  // Null where LibTorch multiplies.
  at::Tensor smoothing;  // What the weight's input channels were multiplied by, if any.

 private:
  mutable std::mutex mutex_;
  mutable at::Tensor packed_by_torch_;
  mutable std::vector<std::int64_t> packed_for_sizes_;                  // Of X. The packing depends on those.
  mutable std::deque<std::pair<std::array<int, 2>, at::Tensor>> sums_;  // By block size and number of GEMMs.
};

// One weight in each form that has been asked for: by format, fraction bits and quantisation.
struct PackedWeights {
  std::mutex mutex;
  std::map<std::tuple<NumberFormat, int, int, Quantisation>, std::unique_ptr<PackedWeight>, std::less<>>
      forms;
};

}  // namespace abft
