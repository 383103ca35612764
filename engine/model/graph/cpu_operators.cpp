#include "engine/model/graph/cpu_operators.h"

#include <torch/library.h>

#include <ATen/Parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/exponentials.h"
#include "kernels/cpu/max_pool.h"

namespace abft {
namespace {

at::Tensor gelu(const at::Tensor& x) {
  const at::Tensor dense = x.contiguous();
  at::Tensor y = at::empty_like(dense);
  simd::gelu({dense.const_data_ptr<float>(), static_cast<std::size_t>(dense.numel())}, y.data_ptr<float>());
  return y;
}

// It works in place where the scores are dense.
at::Tensor masked_softmax(const at::Tensor& scores, const at::Tensor& hidden, double scale) {
  at::Tensor dense = scores.contiguous();
  const std::int64_t tokens = dense.size(-1);
  const std::span all(dense.data_ptr<float>(), dense.numel());
  for (std::int64_t query = 0; query < tokens; ++query) {
    const bool* mask = hidden.const_data_ptr<bool>() + query * tokens;
    const bool* first = std::find(mask, mask + tokens, false);
    const Span visible{static_cast<int>(first - mask),
                       static_cast<int>(std::find(first, mask + tokens, true) - mask)};
    for (std::int64_t start = query * tokens; start < dense.numel(); start += tokens * tokens)
      simd::softmax(all.subspan(start, tokens), visible, static_cast<float>(scale));
  }
  return dense;
}

at::Tensor pool_maxima(const at::Tensor& x, at::IntArrayRef kernel, at::IntArrayRef stride,
                       at::IntArrayRef padding, at::IntArrayRef dilation, bool rounds_up) {
  if (rounds_up || x.scalar_type() != at::kFloat || !x.is_contiguous(at::MemoryFormat::ChannelsLast))
    return at::max_pool2d(x, kernel, stride, padding, dilation, rounds_up);
  const auto axis = [&](int index) {
    const auto of = [=](at::IntArrayRef both) {
      return static_cast<int>(index == 2 ? both.front() : both.back());
    };
    return Axis::of(static_cast<int>(x.size(index)), of(kernel), of(stride.empty() ? kernel : stride),
                    of(padding), of(dilation));
  };
  const Axis down = axis(2);
  const Axis across = axis(3);
  at::Tensor y = at::empty({x.size(0), x.size(1), down.outputs, across.outputs}, x.options(),
                           at::MemoryFormat::ChannelsLast);
  for (std::int64_t sample = 0; sample < x.size(0); ++sample) {
    simd::max_pool(x.const_data_ptr<float>() + sample * x.stride(0), down, across,
                   static_cast<int>(x.size(1)), y.data_ptr<float>() + sample * y.stride(0));
  }
  return y;
}

c10::OperatorHandle our_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

}  // namespace

TORCH_LIBRARY(abft, library) {
  library.def("gelu", gelu);
  library.def("max_pool", pool_maxima);
  library.def("masked_softmax", masked_softmax);
}

void use_cpu_pooling(Graph& graph) {
  for (Node& node : graph.nodes) {
    auto* call = std::get_if<Call>(&node.work);
    if (call && call->name() == "aten::max_pool2d") call->op = our_operator("abft::max_pool");
  }
}

void use_cpu_exponentials(Graph& graph) {
  std::map<Slot, const Call*> makers;
  const auto maker_of = [&](const Call* reader, std::string_view name) {
    const Call* maker = reader ? makers[reader->arguments[0].slots.at(0)] : nullptr;
    return maker && maker->name() == name ? maker : nullptr;
  };
  for (Node& node : graph.nodes) {
    auto* call = std::get_if<Call>(&node.work);
    if (!call) continue;
    makers[node.outputs.front()] = call;
    if (call->name() == "aten::gelu" && call->arguments[1].value.toStringRef() == "tanh")
      *call = {our_operator("abft::gelu"), {call->arguments[0]}};
    const Call* masking = call->name() == "aten::softmax" ? maker_of(call, "aten::masked_fill_") : nullptr;
    if (const Call* scaling = maker_of(masking, "aten::mul_")) {
      const Argument scale{Argument::Form::value, scaling->arguments[1].value.toScalar().toDouble()};
      *call = {our_operator("abft::masked_softmax"), {scaling->arguments[0], masking->arguments[1], scale}};
    }
  }
  remove_unused_nodes(graph);
}

at::Tensor log_softmax_of_rows(const at::Tensor& rows) {
  if (!rows.is_cpu() || !rows.is_contiguous()) return rows.log_softmax(1);
  at::Tensor logs = at::empty_like(rows);
  const std::span all(rows.const_data_ptr<float>(), rows.numel());
  for (std::int64_t start = 0; start < rows.numel(); start += rows.size(1))
    simd::log_softmax(all.subspan(start, rows.size(1)), logs.data_ptr<float>() + start);
  return logs;
}

at::Tensor linear_of_tokens(const at::Tensor& x, const at::Tensor& w) {
  // Each thread reads all of W, which only pays for enough tokens.
  constexpr std::int64_t kTokensForAThread = 48;
  const std::int64_t tokens = x.size(0);
  if (!x.is_cpu() || !w.is_contiguous() || tokens < kTokensForAThread * at::get_num_threads())
    return at::linear(x, w);
  const auto m = static_cast<int>(w.size(0));
  const auto k = static_cast<int>(w.size(1));
  const auto linear = make_linear_in_place(GemmShape::plain(m, k, 1), w.const_data_ptr<float>());
  at::Tensor y = at::empty({tokens, m}, x.options());
  const std::span inputs(x.const_data_ptr<float>(), x.numel());
  auto* outputs = y.data_ptr<float>();
  at::parallel_for(0, tokens, kTokensForAThread, [&](std::int64_t begin, std::int64_t end) {
    linear->run(inputs.subspan(begin * k, (end - begin) * k), outputs + begin * m, {});
  });
  return y;
}

}  // namespace abft
