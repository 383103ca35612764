#pragma once

#include <deque>
#include <mutex>

#include "engine/model/torch.h"
#include "kernels/backend.h"
#include "kernels/cpu/convolution.h"

namespace abft {

using Slot = int;  // Numbers a tensor of the graph.
inline constexpr Slot kNoSlot = -1;

enum class SiteKind : std::uint8_t { convolution, linear, product };

// A GEMM of the graph, with the element-wise steps that follow its check.
//   convolution: X is N×C×H×W.   linear: X is …×K.   product: W is …×M×K and X is …×K×N.
// The leading axes count rows, and each row belongs to one image.
struct Site {
  SiteKind kind = SiteKind::linear;
  std::string name;
  Slot x = kNoSlot;
  Slot w = kNoSlot;   // Of a product.
  at::Tensor weight;  // Of the other kinds.
  std::vector<std::int64_t> stride;
  std::vector<std::int64_t> padding;
  std::vector<std::int64_t> dilation;
  std::int64_t groups = 1;
  std::vector<std::int64_t> x_sizes;
  std::vector<std::int64_t> y_sizes;
  std::int64_t run = 0;  // Row r is image (r / run) mod batch's. 0: all of an image's rows lie together.

  // y = relu(y × scale + shift + residual), by output channel.
  at::Tensor scale;
  at::Tensor shift;
  Slot residual = kNoSlot;
  bool relu = false;

  int row_rank() const { return kind == SiteKind::convolution ? 3 : kind == SiteKind::linear ? 1 : 2; }
  std::int64_t rows() const { return c10::multiply_integers(x_sizes.begin(), x_sizes.end() - row_rank()); }
  GemmShape shape(int batch) const;
};

// A site's result before its check, with the operands that `gemm` points into.
struct Product {
  at::Tensor w;
  at::Tensor x;
  at::Tensor y;
  Gemm gemm;
};

// Runs a site on one device, with its weight packed for the library.
class SiteKernel {
 public:
  SiteKernel(Site site, int batch, at::Device device);

  const Site& site() const { return site_; }
  Product multiply(const at::Tensor& x, const at::Tensor& w) const;
  at::Tensor finish(at::Tensor y, const at::Tensor& residual) const;

  // αW of a fixed weight, for each block of rows.
  at::Tensor weight_sums(const Gemm& gemm, int block, Backend& backend) const;

 private:
  at::Tensor image_by_image(const at::Tensor& operand) const;
  at::Tensor run_on_cpu(const at::Tensor& x, at::Tensor y) const;
  Product convolve(const at::Tensor& x) const;
  Product apply_linear(const at::Tensor& x) const;
  Product multiply_activations(const at::Tensor& w, const at::Tensor& x) const;

  Site site_;
  int batch_;
  GemmShape shape_;
  std::unique_ptr<Convolution> on_cpu_;  // On a GPU, LibTorch multiplies.
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<int, at::Tensor>> weight_sums_;
};

}  // namespace abft
