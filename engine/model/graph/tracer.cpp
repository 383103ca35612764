#include "engine/model/graph/tracer.h"

#include "engine/common/error.h"
#include "engine/model/graph/layer_names.h"

namespace abft {
namespace {

using Stack = std::vector<c10::IValue>;

constexpr int kMostOperators = 1'000'000;

c10::OperatorHandle aten(const char* name, const char* overload = "") {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
}

// Whatever the model was saved for, it is traced on the CPU and in fp32.
void retarget(const c10::FunctionSchema& schema, Stack& stack) {
  for (std::size_t index = 0; index < stack.size(); ++index) {
    c10::IValue& value = stack[index];
    if (value.isDevice()) value = at::Device(at::kCPU);
    const bool is_type = value.isInt() && schema.arguments()[index].name().ends_with("dtype");
    if (is_type && at::isFloatingType(value.toScalarType())) value = at::kFloat;
  }
}

bool is_written(const c10::Argument& argument) {
  return argument.alias_info() && argument.alias_info()->isWrite();
}

// Zeros, or NaN where an operand is not finite. Operands that do not fit get the real operator's message.
at::Tensor stand_in_for_linear(const at::Tensor& x, const at::Tensor& w, const at::Tensor& bias) {
  if (x.size(-1) != w.size(-1) || (bias.defined() && bias.numel() != w.size(0)))
    return at::linear(x, w, bias);
  std::vector<std::int64_t> sizes = x.sizes().vec();
  sizes.back() = w.size(0);
  const at::Tensor all = bias.defined() ? x.sum() + w.sum() + bias.sum() : x.sum() + w.sum();
  return at::full(sizes, 0 * all.item<float>());
}

at::Tensor row_sums(const at::Tensor& operand, std::int64_t rows) {
  return operand.reshape({rows, -1}).to(at::kDouble).square().sum(1);
}

}  // namespace

Tracer::Tracer(const Program& program, const at::Tensor& images, Logits wanted, const Monitor& monitor)
    : monitor_(monitor), fingerprints_(!program.built_in && images.size(0) > 1), wanted_(wanted) {
  trace_.graph.batch = static_cast<int>(images.size(0));
  define(images);
  for (const auto& [name, weight] : program.weights) {
    std::string& own = known(weight).name;
    if (own.empty()) own = layer_name(name);
  }
}

Tracer::Known& Tracer::known(const at::Tensor& tensor) {
  using Weak = decltype(Known::tensor);
  return tensors_
      .try_emplace(tensor.unsafeGetTensorImpl(), Known{Weak(tensor.getIntrusivePtr()), kNoSlot, 0, {}})
      .first->second;
}

std::span<const Tracer::Write> Tracer::writes_to(const at::Tensor& tensor) const {
  const auto found = memory_.find(tensor.storage().unsafeGetStorageImpl());
  return found == memory_.end() ? std::span<const Write>() : found->second.writes;
}

bool Tracer::varies(const c10::IValue& value) const {
  bool result = false;
  for_each_tensor(value, [&](const at::Tensor& tensor) {
    const auto found = tensors_.find(tensor.unsafeGetTensorImpl());
    const bool has_slot = found != tensors_.end() && found->second.slot != kNoSlot;
    result |= (has_slot && !trace_.graph.values[found->second.slot].constant.defined()) ||
              !writes_to(tensor).empty();
  });
  return result;
}

Slot Tracer::add_value(const at::Tensor& tensor, bool constant) {
  trace_.graph.values.push_back(
      {tensor.sizes().vec(), tensor.scalar_type(), constant ? tensor : at::Tensor()});
  return static_cast<Slot>(trace_.graph.values.size() - 1);
}

Slot Tracer::define(const at::Tensor& tensor) {
  Known& entry = known(tensor);
  entry.writes_seen = writes_to(tensor).size();
  return entry.slot = add_value(tensor, false);
}

// A tensor's present value: its last one, with whatever was written since through other views of its memory.
Slot Tracer::read(const at::Tensor& tensor) {
  Known& entry = known(tensor);
  if (entry.slot == kNoSlot) entry.slot = add_value(tensor, true);
  const std::span<const Write> writes = writes_to(tensor);
  while (entry.writes_seen < writes.size())
    entry.slot = overlay(entry.slot, tensor, writes[entry.writes_seen++]);
  return entry.slot;
}

Slot Tracer::overlay(Slot old, const at::Tensor& tensor, const Write& write) {
  const auto length = static_cast<std::int64_t>(tensor.storage().nbytes() / tensor.itemsize());
  const at::Tensor sources = at::full({length}, -1, at::kLong);
  sources.as_strided(write.place.sizes(), write.place.strides(), write.place.storage_offset())
      .copy_(at::arange(write.place.numel()).view(write.place.sizes()));
  const at::Tensor source = sources.as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
  const auto add_call = [&](const c10::OperatorHandle& op, std::initializer_list<Slot> inputs) {
    Call call{op, {}};
    for (const Slot slot : inputs) call.arguments.push_back({Argument::Form::tensor, {}, {slot}});
    const Slot output = add_value(tensor, false);
    trace_.graph.nodes.push_back({std::move(call), {output}});
    return output;
  };
  const Slot written = add_call(aten("aten::take"), {write.slot, add_value(source.clamp_min(0), true)});
  return add_call(aten("aten::where", "self"), {add_value(source.ge(0), true), written, old});
}

Argument Tracer::argument_for(const c10::IValue& value) {
  if (value.isTensor() && !value.toTensor().defined()) return {};
  if (value.isTensor()) return {Argument::Form::tensor, {}, {read(value.toTensor())}};
  if (!value.isTensorList() && !value.isOptionalTensorList())
    return {Argument::Form::value, value.deepcopy(), {}};
  Argument list{value.isTensorList() ? Argument::Form::tensors : Argument::Form::optional_tensors, {}, {}};
  for (const c10::IValue& item : value.toListRef()) {
    list.slots.push_back(item.isTensor() && item.toTensor().defined() ? read(item.toTensor()) : kNoSlot);
  }
  return list;
}

// Earlier nodes must go on seeing what a constant held before it is written to.
void Tracer::preserve_constants_in(const at::Tensor& tensor) {
  for (Value& value : trace_.graph.values) {
    if (!value.constant.defined() || !value.constant.is_alias_of(tensor)) continue;
    if (!varies(value.constant)) known(value.constant).slot = kNoSlot;
    value.constant = value.constant.clone();
  }
}

void Tracer::fold(const c10::OperatorHandle& op, Stack& stack) {
  std::string name;
  for (std::size_t index = 0; index < stack.size(); ++index) {
    for_each_tensor(stack[index], [&](const at::Tensor& tensor) {
      if (name.empty()) name = known(tensor).name;
      if (is_written(op.schema().arguments()[index])) preserve_constants_in(tensor);
    });
  }
  op.callBoxed(stack);
  for (const c10::IValue& result : stack) {
    for_each_tensor(result, [&](const at::Tensor& tensor) { known(tensor).name = name; });
  }
}

void Tracer::record(const c10::OperatorHandle& op, Stack& stack) {
  const Unintercepted untraced;
  const std::string& name = op.operator_name().name;
  const bool takes_shape_only = name.starts_with("aten::new_") || name.ends_with("_like");
  if (takes_shape_only ||
      std::ranges::none_of(stack, [&](const c10::IValue& value) { return varies(value); })) {
    return fold(op, stack);
  }

  // A GEMM node may lay its output out otherwise than the model did, so a view may need a copy.
  const bool is_view =
      (name == "aten::view" || name == "aten::_unsafe_view") && op.operator_name().overload_name.empty();
  Call call{is_view ? aten("aten::reshape") : op, {}};
  for (const c10::IValue& value : stack) call.arguments.push_back(argument_for(value));
  at::Tensor written;
  for (std::size_t index = 0; index < stack.size(); ++index) {
    if (!is_written(op.schema().arguments()[index])) continue;
    if (written.defined() || !stack[index].isTensor()) {
      throw InputError("uses " + name +
                       ", which writes to several tensors. Use an operator that returns its results.");
    }
    written = stack[index].toTensor();
    call.arguments[index].written = true;
    preserve_constants_in(written);
  }
  const c10::IValue first = stack.front();
  op.callBoxed(stack);
  if (!written.defined() && stack.size() == 1 && stack.front().isTensor() && stack.front().is(first)) return;

  Node node{std::move(call), {}};
  for (const c10::IValue& result : stack) {
    for_each_tensor(result, [&](const at::Tensor& tensor) { node.outputs.push_back(define(tensor)); });
  }
  if (written.defined() && !op.hasTag(at::Tag::inplace_view)) {
    const auto storage = written.storage().getWeakStorageImpl();
    auto& writes = memory_.try_emplace(written.storage().unsafeGetStorageImpl(), Memory{storage, {}})
                       .first->second.writes;
    writes.push_back({known(written).slot, at::TensorGeometry(written)});
    known(written).writes_seen = writes.size();
  }
  trace_.graph.nodes.push_back(std::move(node));
}

at::Tensor Tracer::add_gemm(GemmNode gemm, const at::Tensor& w, const at::Tensor& x, const at::Tensor& bias) {
  const Unintercepted untraced;
  at::Tensor y;
  switch (gemm.kind) {
    case GemmKind::convolution:
      y = at::conv2d(x, w, bias, gemm.stride, gemm.padding, gemm.dilation, gemm.groups);
      gemm.density = x.count_nonzero().item<double>() / static_cast<double>(x.numel());
      break;
    case GemmKind::linear:
      y = wanted_ == Logits::exact ? at::linear(x, w, bias) : stand_in_for_linear(x, w, bias);
      break;
    case GemmKind::product:
      y = at::matmul(w, x);
  }
  gemm.quantisation = next_gemm.quantisation;
  gemm.x = read(x);
  gemm.x_sizes = x.sizes().vec();
  gemm.y_sizes = y.sizes().vec();
  if (gemm.kind == GemmKind::product) {
    gemm.w = read(w);
  } else {
    gemm.name = next_gemm.name.empty() ? known(w).name : next_gemm.name;
    gemm.weight = w;
    gemm.scale = at::ones({w.size(0)});
    gemm.shift = bias.defined() ? bias.expand({w.size(0)}) : at::zeros({w.size(0)});
  }
  if (fingerprints_) {
    trace_.row_sums.push_back(row_sums(x, gemm.rows()));
    if (gemm.kind == GemmKind::product) trace_.row_sums.back() += row_sums(w, gemm.rows());
  }
  trace_.graph.nodes.push_back({std::move(gemm), {define(y)}});
  return y;
}

void Tracer::dispatch(const c10::OperatorHandle& op, Stack& stack) {
  monitor_.check();
  if (++operators_ > kMostOperators) {
    throw InputError("calls more than 1,000,000 operators for one batch. Check it for an endless loop.");
  }
  retarget(op.schema(), stack);
  if (lower(*this, op, stack)) return;
  vet(*this, op, stack);
  record(op, stack);
}

Trace Tracer::finish(const at::Tensor& logits) {
  trace_.graph.output = read(logits);
  trace_.graph.uncovered = uncovered;
  trace_.logits = logits;
  return std::move(trace_);
}

void describe_next_gemm(GemmFacts facts) {
  if (auto* tracer = dynamic_cast<Tracer*>(Intercepting::active())) tracer->next_gemm = std::move(facts);
}

Trace trace(const Program& program, const at::Tensor& images, Logits wanted, const Monitor& monitor) {
  const at::Tensor input = images.clone();  // The model may work in place on it.
  Tracer tracer(program, input, wanted, monitor);
  at::Tensor logits;
  try {
    const Intercepting tracing(tracer);
    logits = program(input);
  } catch (...) {
    std::rethrow_exception(tracer.failure ? tracer.failure : std::current_exception());
  }
  return tracer.finish(logits);
}

}  // namespace abft
