#pragma once

#include "engine/model/graph/gemm_node.h"
#include "engine/model/live/live_model.h"

// Describes one call of a layer as a GEMM node, and shows it to a user's own method.
namespace abft {

// A layer's weight as the kernels read it. It is the model's own memory, unless that is not fp32, or
// lies in another order than is needed.
class LiveWeight {
 public:
  // Gives the node its weight and its bias. All that was derived from another weight is dropped.
  void fill(GemmNode& node, const at::Tensor& weight, const at::Tensor& bias, bool needs_dense_rows);

  const at::Tensor& values() const { return values_; }
  const std::shared_ptr<PackedWeights>& packed() const { return packed_; }

 private:
  at::Tensor source_;  // Holding it keeps its address from being used again.
  std::int64_t version_ = 0;
  at::Tensor values_;
  at::Tensor ones_;
  at::Tensor zeros_;
  std::shared_ptr<PackedWeights> packed_;
};

// Sets the sizes of X and Y. Throws for operands that do not fit, before any kernel reads past them.
void set_sizes(GemmNode& node, const at::Tensor& w, const at::Tensor& x);

// Calls the method for each GEMM of the product, with matrices as in docs/method.md. Returns its operations.
double apply_own_method(const OwnMethod& method, const GemmNode& node, const Product& product, int samples);

}  // namespace abft
