#include "kernels/backend.h"
#include "kernels/cpu/convolution.h"

namespace abft {
namespace {

constexpr Count kSmallestProductForOneDnn = 1 << 15;  // Below it, the call costs more than it saves.

// The share of an axis's taps that fall on the image rather than on its padding.
double share_inside(const Axis& axis) {
  int inside = 0;
  for (int place = 0; place < axis.outputs * axis.kernel; ++place)
    inside += axis.contains(axis.input_at(place / axis.kernel, place % axis.kernel)) ? 1 : 0;
  return static_cast<double>(inside) / (axis.outputs * axis.kernel);
}

// Times are measured ones, against that of the library's direct convolution.
bool skipping_zeros_is_faster(const Convolution::Form& form, bool than_winograd) {
  constexpr double kTimeWithoutProducts = 0.1;
  constexpr double kTimeOfAllProducts = 1.15;
  constexpr double kTimeOfWinograd = 0.55;
  constexpr int kFewestChannelsAgainstWinograd = 256;
  const GemmShape& shape = form.shape;
  if (form.density == 1) return false;
  const double time = (kTimeWithoutProducts + kTimeOfAllProducts * form.density) *
                      share_inside(shape.vertical) * share_inside(shape.horizontal);
  return than_winograd ? time < kTimeOfWinograd && shape.channels >= kFewestChannelsAgainstWinograd
                       : time < 1;
}

class CpuGemms final : public GemmLibrary {
 public:
  std::unique_ptr<Convolution> pack(const Convolution::Form& form, const float* w,
                                    std::optional<Scales> int8) const override {
    if (int8 && multiplies_integers_exactly(form.shape, *int8)) return make_int8_convolution(form, w, *int8);
    if (form.reads_weight_in_place) return make_linear_in_place(form.shape, w);
    // Winograd's form would leave int8's whole numbers.
    const bool transforms = !int8 && winograd_is_faster(form);
    if (skipping_zeros_is_faster(form, transforms) && suits_sparse_convolution(form, w))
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
