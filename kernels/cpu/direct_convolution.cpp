#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/huge_pages.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/simd.h"

namespace abft {
namespace {

using Layout = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;
using Sizes = dnnl::memory::dims;

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::stream& this_threads_stream() {
  thread_local dnnl::stream stream = [] {
    omp_set_num_threads(1);
    return dnnl::stream(cpu());
  }();
  return stream;
}

dnnl::memory::desc weight_form(const GemmShape& shape, Type type, bool packed) {
  Sizes sizes{shape.m, shape.channels, shape.vertical.kernel, shape.horizontal.kernel};
  if (shape.gemms > 1) sizes.insert(sizes.begin(), shape.gemms);
  return {sizes, type, packed ? Layout::any : shape.gemms > 1 ? Layout::gohwi : Layout::ohwi};
}

struct Types {
  Type w = Type::f32;
  Type x = Type::f32;
  Type y = Type::f32;
};

dnnl::convolution_forward::primitive_desc plan(const Convolution::Form& form, Types types) {
  const Axis& down = form.shape.vertical;
  const Axis& across = form.shape.horizontal;
  const Index groups = form.shape.gemms;
  const dnnl::memory::desc x({form.samples, groups * form.shape.channels, down.size, across.size}, types.x,
                             Layout::nhwc);
  const dnnl::memory::desc y({form.samples, groups * form.shape.m, down.outputs, across.outputs}, types.y,
                             Layout::nhwc);
  const auto w = weight_form(form.shape, types.w, true);
  const Sizes stride{down.stride, across.stride};
  const Sizes gaps{down.dilation - 1, across.dilation - 1};
  const Sizes padding{down.padding, across.padding};
  constexpr auto kInference = dnnl::prop_kind::forward_inference;
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(
      dnnl::scratchpad_mode::user);  // The library's own would be shared by all threads.
  this_threads_stream();             // The plan depends on the number of threads.
#if DNNL_VERSION_MAJOR >= 3
  return {cpu(), kInference, kDirect, x, w, y, stride, gaps, padding, padding, attributes};
#else
  return {{kInference, kDirect, x, w, y, stride, gaps, padding, padding}, attributes, cpu()};
#endif
}

// A planned convolution, with its packed W.
class Primitive {
 public:
  Primitive(const Convolution::Form& form, Types types, const void* w)
      : Primitive(plan(form, types), {weight_form(form.shape, types.w, false), cpu(), const_cast<void*>(w)}) {
  }

  void run(const void* x, float* y) const {
    char* scratch = scratch_of_this_thread<char>(scratch_.get_size());
    primitive_.execute(this_threads_stream(), {{DNNL_ARG_SRC, {x_, cpu(), const_cast<void*>(x)}},
                                               {DNNL_ARG_WEIGHTS, packed_},
                                               {DNNL_ARG_DST, {y_, cpu(), y}},
                                               {DNNL_ARG_SCRATCHPAD, {scratch_, cpu(), scratch}}});
    this_threads_stream().wait();
  }

 private:
  Primitive(const dnnl::convolution_forward::primitive_desc& planned, dnnl::memory w)
      : primitive_(planned),
        x_(planned.src_desc()),
        y_(planned.dst_desc()),
        scratch_(planned.scratchpad_desc()),
        packed_(planned.weights_desc(), cpu()) {
    prefer_huge_pages(packed_.get_data_handle(), planned.weights_desc().get_size());
    dnnl::reorder(w, packed_).execute(this_threads_stream(), w, packed_);
    this_threads_stream().wait();
  }

  dnnl::convolution_forward primitive_;
  dnnl::memory::desc x_;
  dnnl::memory::desc y_;
  dnnl::memory::desc scratch_;
  dnnl::memory packed_;
};

// Where W stays in the cache, nothing is gained by taking samples together, and idle ones can be left out.
class DirectConvolution final : public Convolution {
 public:
  DirectConvolution(const Form& form, const float* w)
      : calls_(goes_sample_by_sample(form.shape) ? form.samples : 1),
        x_each_(static_cast<Index>(form.shape.input_values()) * form.shape.gemms),
        y_each_(Index{form.shape.m} * form.shape.n() * form.shape.gemms),
        primitive_({form.shape, form.samples / calls_}, {}, w) {}

  void run(std::span<const float> x, float* y, Idle idle) const override {
    for (int call = 0; call < calls_; ++call) {
      if (calls_ == 1 || !idle.has(call, calls_)) primitive_.run(&x[call * x_each_], y + call * y_each_);
    }
  }

 private:
  static bool goes_sample_by_sample(const GemmShape& shape) {
    constexpr Index kMostWeights = 1 << 16;
    constexpr Count kMultiplyAddsWorthACall = 400'000;
    return Index{shape.m} * shape.k() * shape.gemms <= kMostWeights &&
           shape.multiply_adds() * shape.gemms >= kMultiplyAddsWorthACall;
  }

  int calls_;
  Index x_each_;
  Index y_each_;
  Primitive primitive_;
};

int offset_of(Scales scales) { return scales.input_zero_point + 128; }

// Multiplies signed weights by unsigned inputs. Those are X's steps plus an offset, which adds offset × Σ W
// to each output, and that is taken off again in integers.
class Int8Convolution final : public Convolution {
 public:
  Int8Convolution(const Form& form, const float* w, Scales scales)
      : samples_(form.samples),
        shape_(form.shape),
        scales_(scales),
        primitive_(form, {Type::s8, Type::u8, Type::s32},
                   in_steps(w, Index{shape_.m} * shape_.k(), scales.weight, 0)) {
    for (Index row = 0; row < shape_.m; ++row) {
      const double sum = simd::sum(w + row * shape_.k(), shape_.k()) * power_of_two(scales.weight);
      excess_.push_back(static_cast<std::int32_t>(sum) * offset_of(scales));
    }
  }

  void run(std::span<const float> x, float* y, Idle /*idle*/) const override {
    primitive_.run(in_steps(x.data(), std::ssize(x), scales_.input, offset_of(scales_)), y);
    simd::from_steps(y, samples_ * shape_.n(), shape_.m, excess_.data(),
                     static_cast<float>(power_of_two(-scales_.weight - scales_.input)));
  }

 private:
  static const std::uint8_t* in_steps(const float* values, Index count, int scale, int offset) {
    auto* steps = scratch_of_this_thread<std::uint8_t>(count);
    simd::to_steps(values, count, static_cast<float>(power_of_two(scale)), offset, steps);
    return steps;
  }

  Index samples_;
  GemmShape shape_;
  Scales scales_;
  Primitive primitive_;
  std::vector<std::int32_t> excess_;  // By row.
};

template <class Kind, class... Arguments>
std::unique_ptr<Convolution> make(const Arguments&... arguments) try {
  return std::make_unique<Kind>(arguments...);
} catch (const dnnl::error& error) {
  if (error.status == dnnl_out_of_memory) throw std::bad_alloc();
  throw;
}

}  // namespace

void multiply_activations(const GemmBatch& batch) {
  this_threads_stream();  // For its number of threads.
  for (Index index = 0; index < batch.size(); ++index) {
    const auto [shape, w, x, y] = batch[index];
    const bool w_by_rows = w.channel == 1 && w.row >= shape.k();
    const bool x_by_rows = x.horizontal == 1 && x.channel >= shape.n();
    dnnl::error::wrap_c_api(dnnl_sgemm(w_by_rows ? 'N' : 'T', x_by_rows ? 'N' : 'T', shape.m, shape.n(),
                                       shape.k(), 1, w.data, w_by_rows ? w.row : w.channel, x.data,
                                       x_by_rows ? x.channel : x.horizontal, 0, y.data, y.row),
                            "could not multiply");
  }
}

std::unique_ptr<Convolution> make_direct_convolution(const Convolution::Form& form, const float* w) {
  return make<DirectConvolution>(form, w);
}

std::unique_ptr<Convolution> make_int8_convolution(const Convolution::Form& form, const float* w,
                                                   Scales scales) {
  return make<Int8Convolution>(form, w, scales);
}

// Without VNNI, oneDNN halves the weights or saturates its sums. Its names for instruction sets are masks.
// Padding would lack the offset, which is 0 after a ReLU. Longer sums than these could overflow.
bool multiplies_integers_exactly(const GemmShape& shape, Scales scales) {
  const bool is_padded = shape.vertical.padding > 0 || shape.horizontal.padding > 0;
  return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core_vnni) == dnnl_cpu_isa_avx512_core_vnni &&
         shape.gemms == 1 && !shape.is_typical && shape.k() <= 1 << 15 && scales.weight_zero_point == 0 &&
         (!is_padded || offset_of(scales) == 0);
}

}  // namespace abft
