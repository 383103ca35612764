#include "kernels/backend.h"
#include "kernels/cpu/convolution.h"

namespace abft {
namespace {

constexpr Count kSmallestProductForOneDnn = 1 << 15;  // Below it, the call costs more than it saves.

// In a small, wide layer, leaving out zeros and padding saves more than Winograd's form does.
bool is_deep(const GemmShape& shape) { return shape.n() <= 256 && shape.channels >= 128; }

class CpuGemms final : public GemmLibrary {
 public:
  std::unique_ptr<Convolution> pack(const Convolution::Form& form, const float* w,
                                    std::optional<Scales> int8) const override {
    if (int8 && multiplies_integers_exactly(form.shape, *int8)) return make_int8_convolution(form, w, *int8);
    if (form.reads_weight_in_place) return make_linear_in_place(form.shape, w);
    // Winograd's form would leave int8's whole numbers.
    const bool transforms = !int8 && winograd_is_faster(form);
    if ((!transforms || is_deep(form.shape)) && sparse_beats_direct(form, w))
      return make_sparse_convolution(form, w);
    return transforms ? make_winograd_convolution(form, w) : make_direct_convolution(form, w);
  }

  bool is_faster_for(const GemmShape& shape) const override {
    return shape.multiply_adds() >= kSmallestProductForOneDnn;
  }
  void multiply(const GemmBatch& batch) const override { multiply_activations(batch); }
};

}  // namespace

const GemmLibrary& cpu_gemm_library() {
  static const CpuGemms library;
  return library;
}

}  // namespace abft
