#pragma once

#include <map>
#include <span>

#include "engine/model/device.h"
#include "engine/model/graph/packed_weight.h"
#include "engine/model/pass.h"
#include "engine/model/product_memory.h"
#include "engine/model/torch.h"
#include "kernels/backend.h"

// Runs one GEMM of a model: it lays the operands out, rounds them to the number format, multiplies, and
// applies what follows the check.
namespace abft {

using Slot = int;  // Numbers a tensor of the graph.
inline constexpr Slot kNoSlot = -1;

enum class GemmKind : std::uint8_t { convolution, linear, product };

// A GEMM of the graph, with the element-wise steps that follow its check.
//   convolution: X is N×C×H×W.   linear: X is …×K.   product: W is …×M×K and X is …×K×N.
// The leading axes count rows, and each row belongs to one sample.
struct GemmNode {
  GemmKind kind = GemmKind::linear;
  std::string name;
  Slot x = kNoSlot;
  Slot w = kNoSlot;           // Of a product.
  at::Tensor weight;          // Of the other kinds.
  Quantisation quantisation;  // That the model itself states, if any.
  std::vector<std::int64_t> stride;
  std::vector<std::int64_t> padding;
  std::vector<std::int64_t> dilation;
  std::int64_t groups = 1;
  std::vector<std::int64_t> x_sizes;
  std::vector<std::int64_t> y_sizes;
  std::int64_t run = 0;  // Row r is sample (r / run) mod batch's. 0: all of a sample's rows lie together.
  bool is_of_text = false;
  double density = 1;   // The share of a convolution's X that was not zero when it was traced.
  bool varies = false;  // With each sample's length. The sizes above are then those of a typical one.

  // y = relu(y × scale + shift + residual), by output channel.
  at::Tensor scale;
  at::Tensor shift;
  Slot residual = kNoSlot;
  bool relu = false;
  bool changes_nothing = false;  // Those steps may be left out, unless a number format adds a scale.

  int row_rank() const { return kind == GemmKind::convolution ? 3 : kind == GemmKind::linear ? 1 : 2; }
  std::int64_t rows() const { return rows_in(x_sizes); }
  std::int64_t rows_in(at::IntArrayRef of_x) const {
    return c10::multiply_integers(of_x.begin(), of_x.end() - row_rank());
  }
  const char* kind_name() const;
  GemmShape shape(int batch) const { return shape_with(x_sizes, y_sizes, batch); }
  GemmShape shape_with(at::IntArrayRef of_x, at::IntArrayRef of_y, int batch) const;
};

// As a model's layers give them, for a weight that may be undefined.
std::vector<float> largest_by_output(const at::Tensor& weight, std::span<const int> smoothing_shifts);
std::vector<float> largest_by_input(const at::Tensor& weight);

// A copy on the host.
std::vector<float> values_of(const at::Tensor& tensor);

// Keeps αW alive while a job points to it. It is empty where W is an activation.
struct HeldWeightSums {
  at::Tensor whole;
  at::Tensor by_block;

  WeightSums pointers() const {
    return whole.defined() ? WeightSums{whole.const_data_ptr<double>(), by_block.const_data_ptr<double>()}
                           : WeightSums();
  }
};

// A GEMM node's operands and its result before the check.
struct Product {
  const PackedWeight* packed = nullptr;  // Null where W is an activation.
  at::Tensor w;
  at::Tensor x;
  GemmShape shape;
  at::DimVector y_sizes;                // As the graph has Y.
  at::Tensor token_scales;              // Where int8 stretches each row of X, what takes its row of Y back.
  at::Tensor y;                         // Undefined until they are multiplied.
  std::optional<Encoding> accumulator;  // In int8, Y is a whole number of its steps.
  Rounding after_check;  // What becomes of Y before the GEMM node's own steps. Only its encoding and factor
                         // are set.
  bool owns_w = false;   // It is a copy, which nothing else reads.
  bool owns_x = false;
  int copies = 0;  // That LibTorch made to lay the tensors out. On a GPU, each is a launch.

  // Returns `after`, which is a view or a copy of `before`.
  at::Tensor counted(const at::Tensor& before, at::Tensor after) {
    copies += after.is_alias_of(before) ? 0 : 1;
    return after;
  }
};

// Runs a GEMM node on one device.
class GemmKernel {
 public:
  GemmKernel(GemmNode node, int batch, Device device);

  // For one call of a layer whose sizes may change. LibTorch multiplies, and the weight stays where it is: a
  // convolution's has its channels last, and a linear layer's lies row by row or column by column.
  GemmKernel(GemmNode node, int batch, std::shared_ptr<PackedWeights> of_earlier_calls);

  const GemmNode& node() const { return node_; }

  // Lays the operands out, and rounds them to the format.
  Product operands(const at::Tensor& x, const at::Tensor& w, const LayerAction& action,
                   Backend& backend) const;
  void multiply(Product& product, Backend& backend, Idle idle = {}, ProductMemory* memory = nullptr,
                bool remember = false) const;
  Gemm view(const Product& product) const;
  at::Tensor finish(Product& product, const at::Tensor& residual, std::span<const Span> samples,
                    Backend& backend) const;

  // Both are made on first use. Where W is an activation, there are none.
  const PackedWeight* packed_for(const LayerAction& action, Backend& backend) const;
  HeldWeightSums weight_sums(const LayerAction& action, Backend& backend) const;

 private:
  struct PendingRounding {
    at::Tensor source;  // It has to live until the work is queued.
    Rounding rounding;
  };

  void stretch_tokens(Product& product, double input_scale) const;
  at::Tensor sample_by_sample(const at::Tensor& operand, Product& product) const;
  PendingRounding start_rounding(at::Tensor& operand, Encoding encoding, float factor,
                                 Product& product) const;
  WeightView view_of_weight(const at::Tensor& fixed) const;
  std::unique_ptr<PackedWeight> pack(at::Tensor weight, at::Tensor scale, std::optional<Scales> int8) const;

  GemmNode node_;
  int batch_;
  const GemmLibrary* library_;  // Null where LibTorch multiplies.
  GemmShape shape_;
  std::shared_ptr<PackedWeights> packed_;
};

}  // namespace abft
