#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/scratch.h"

namespace abft {
namespace {

using Layout = dnnl::memory::format_tag;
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

dnnl::memory::desc floats(const Sizes& sizes, Layout layout) {
  return {sizes, dnnl::memory::data_type::f32, layout};
}

dnnl::memory::desc weight_form(const GemmShape& shape, bool packed) {
  Sizes sizes{shape.m, shape.channels, shape.vertical.kernel, shape.horizontal.kernel};
  if (shape.gemms > 1) sizes.insert(sizes.begin(), shape.gemms);
  return floats(sizes, packed ? Layout::any : shape.gemms > 1 ? Layout::gohwi : Layout::ohwi);
}

dnnl::convolution_forward::primitive_desc plan(const Convolution::Form& form) {
  const Axis& down = form.shape.vertical;
  const Axis& across = form.shape.horizontal;
  const Index groups = form.shape.gemms;
  const auto x = floats({form.images, groups * form.shape.channels, down.size, across.size}, Layout::nhwc);
  const auto y = floats({form.images, groups * form.shape.m, down.outputs, across.outputs}, Layout::nhwc);
  const auto w = weight_form(form.shape, true);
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

class DirectConvolution final : public Convolution {
 public:
  DirectConvolution(const Form& form, const float* w)
      : DirectConvolution(plan(form), {weight_form(form.shape, false), cpu(), const_cast<float*>(w)}) {}

  void run(const float* x, float* y, Idle /*idle*/) const override {
    char* scratch = scratch_of_this_thread<char>(scratch_.get_size());
    primitive_.execute(this_threads_stream(), {{DNNL_ARG_SRC, {x_, cpu(), const_cast<float*>(x)}},
                                               {DNNL_ARG_WEIGHTS, packed_},
                                               {DNNL_ARG_DST, {y_, cpu(), y}},
                                               {DNNL_ARG_SCRATCHPAD, {scratch_, cpu(), scratch}}});
    this_threads_stream().wait();
  }

 private:
  DirectConvolution(const dnnl::convolution_forward::primitive_desc& planned, dnnl::memory w)
      : primitive_(planned),
        x_(planned.src_desc()),
        y_(planned.dst_desc()),
        scratch_(planned.scratchpad_desc()),
        packed_(planned.weights_desc(), cpu()) {
    dnnl::reorder(w, packed_).execute(this_threads_stream(), w, packed_);
    this_threads_stream().wait();
  }

  dnnl::convolution_forward primitive_;
  dnnl::memory::desc x_;
  dnnl::memory::desc y_;
  dnnl::memory::desc scratch_;
  dnnl::memory packed_;
};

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

std::unique_ptr<Convolution> make_direct_convolution(const Convolution::Form& form, const float* w) try {
  return std::make_unique<DirectConvolution>(form, w);
} catch (const dnnl::error& error) {
  if (error.status == dnnl_out_of_memory) throw std::bad_alloc();
  throw;
}

}  // namespace abft
