#include "engine/model/graph/runner.h"

#include "engine/common/workers.h"
#include "engine/model/graph/layer_work.h"
#include "engine/model/graph/token_readout.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

bool is_exclusive(const at::Tensor& tensor) {
  return tensor.use_count() == 1 && tensor.storage().use_count() == 1 &&
         tensor.is_non_overlapping_and_dense();
}

}  // namespace

class Runner::Execution {
 public:
  Execution(const Runner& runner, const Pass& pass, Backend& backend)
      : runner_(runner),
        pass_(pass),
        backend_(backend),
        slots_(runner.constants_.size()),
        work_(pass, backend, runner.batch_, tensors_on(runner.device_), runner.predicts_tokens_) {
    for (const auto& [slot, tensor] : pass.from.tensors->alive) slots_[slot] = tensor;
  }

  PassResult run() {
    PassResult result;
    const int start = pass_.from.layer;
    if (runner_.device_ != Device::cpu || runner_.predicts_tokens_) prepare_weights();
    for (const Step& step : std::span(runner_.steps_)
                                .subspan(start == Activations::kInput ? 0 : runner_.step_of_layer_[start])) {
      if (const auto* call = std::get_if<Call>(&step.work)) {
        run_call(*call, step);
      } else {
        pass_.monitor.check();
        if (step.layer > start && std::ranges::count(pass_.keep, step.layer) > 0)
          result.kept.push_back(snapshot(step.layer));
        run_gemm(*std::get<std::unique_ptr<GemmKernel>>(step.work), step);
      }
      for (const Slot slot : step.released) slots_[slot].reset();
    }
    read_logits(result);
    work_.report_to(result);
    result.launches_per_layer = runner_.device_ == Device::cpu ? 0 : work_.most_launches();
    return result;
  }

 private:
  at::Tensor summaries_of(const at::Tensor& logits, PassResult& result) const {
    const auto record = pass_.record_expectation ? std::make_shared<Expectation>() : nullptr;
    result.expectation = record;
    return summarise_tokens(logits.squeeze(1), work_.of_samples(read(Graph::kInput)).flatten(1),
                            pass_.expected, record.get());
  }

  void read_logits(PassResult& result) const {
    if (!pass_.keep_logits && !pass_.reader) return;
    const auto to_host = [](const at::Tensor& tensor) {
      return tensor.to(at::kCPU, at::kFloat).contiguous();
    };
    const at::Tensor whole = work_.of_samples(read(runner_.output_));
    const at::Tensor outputs = to_host(runner_.predicts_tokens_ ? summaries_of(whole, result) : whole);
    const std::span logits(outputs.const_data_ptr<float>(), outputs.numel());
    if (pass_.keep_logits) {
      const at::Tensor kept = runner_.predicts_tokens_ && pass_.keep_whole_logits ? to_host(whole) : outputs;
      result.logits = values_of(kept);
    }
    if (!pass_.reader) return;
    const Index samples = pass_.samples.size();
    const Index each = std::ssize(logits) / samples;
    const Index size = pass_.reader->answer_size();
    result.answers.resize(samples * size);
    for (Index row = 0; row < samples; ++row)
      pass_.reader->read(pass_.first_sample + pass_.samples.begin + row, logits.subspan(row * each, each),
                         std::span(result.answers).subspan(row * size, size));
  }

  // Weights are rounded and summed once, before the first batch that needs them. Among large activations,
  // those lasting allocations would fragment the heap.
  void prepare_weights() const {
    for (const LayerAction& action : pass_.actions) {
      const GemmKernel& kernel = runner_.kernel_of(action.layer);
      kernel.packed_for(action, backend_);
      if (action.protection.checksums || action.surveying != Surveying::none)
        kernel.weight_sums(action, backend_);
    }
  }

  at::Tensor read(Slot slot) const {
    if (slot == kNoSlot) return {};
    return slots_[slot].defined() ? slots_[slot] : runner_.constants_[slot];
  }

  Activations snapshot(int layer) const {
    auto kept = std::make_shared<Slots>();
    std::size_t bytes = 0;
    for (Slot slot = 0; slot < std::ssize(slots_); ++slot) {
      if (!slots_[slot].defined()) continue;
      kept->alive.emplace_back(slot, slots_[slot]);
      bytes += slots_[slot].storage().nbytes();
    }
    return {layer, kept, bytes};
  }

  c10::IValue value_of(const Argument& argument, const Step& step) const {
    switch (argument.form) {
      case Argument::Form::value:
        return argument.value;
      case Argument::Form::tensor: {
        const Slot slot = argument.slots.front();
        const bool needs_copy = argument.written && (std::ranges::count(step.released, slot) == 0 ||
                                                     !slots_[slot].defined() || !is_exclusive(slots_[slot]));
        return needs_copy ? read(slot).clone() : read(slot);
      }
      case Argument::Form::tensors: {
        c10::List<at::Tensor> list;
        for (const Slot slot : argument.slots) list.push_back(read(slot));
        return list;
      }
      case Argument::Form::optional_tensors:
        break;
    }
    c10::List<std::optional<at::Tensor>> list;
    for (const Slot slot : argument.slots)
      list.push_back(slot == kNoSlot ? std::nullopt : std::optional(read(slot)));
    return list;
  }

  void run_call(const Call& call, const Step& step) {
    stack_.clear();
    for (const Argument& argument : call.arguments) stack_.push_back(value_of(argument, step));
    call.op.callBoxed(stack_);
    auto output = step.outputs.begin();
    for (const c10::IValue& result : stack_) {
      for_each_tensor(result, [&](const at::Tensor& tensor) {
        if (output != step.outputs.end()) slots_[*output++] = tensor;
      });
    }
    stack_.clear();
  }

  void run_gemm(const GemmKernel& kernel, const Step& step) {
    const GemmNode& gemm = kernel.node();
    slots_[step.outputs.front()] =
        work_.run(kernel, step.layer, read(gemm.x), read(gemm.w), read(gemm.residual));
  }

  const Runner& runner_;
  const Pass& pass_;
  Backend& backend_;
  std::vector<at::Tensor> slots_;
  std::vector<c10::IValue> stack_;
  LayerWork work_;
};

Runner::Runner(Graph graph, Device device)
    : batch_(graph.batch),
      device_(device),
      output_(graph.output),
      predicts_tokens_(graph.predicts_tokens),
      constants_(graph.values.size()) {
  if (device == Device::cuda) gpu_backend_ = make_backend(device);
  std::vector<int> last_use(graph.values.size(), -1);
  for (Node& node : graph.nodes) {
    for (const std::vector<Slot>& slots : {node.inputs(), node.outputs}) {
      for (const Slot slot : slots) last_use[slot] = static_cast<int>(steps_.size());
    }
    if (auto* call = std::get_if<Call>(&node.work)) {
      for (Argument& argument : call->arguments) {
        if (argument.value.isDevice()) argument.value = tensors_on(device);
      }
      steps_.push_back({std::move(*call), node.outputs, {}});
      continue;
    }
    steps_.push_back({nullptr, node.outputs, {}, static_cast<int>(step_of_layer_.size())});
    step_of_layer_.push_back(steps_.size() - 1);
  }
  // Packing a large model's weights is much of the time that it takes to open.
  parallel_for(std::ssize(step_of_layer_), device == Device::cpu ? available_threads() : 1, [&](Index layer) {
    const TorchScope scope;
    const std::size_t step = step_of_layer_[layer];
    steps_[step].work =
        std::make_unique<GemmKernel>(std::get<GemmNode>(std::move(graph.nodes[step].work)), batch_, device);
  });
  for (Slot slot = 0; slot < std::ssize(last_use); ++slot) {
    if (last_use[slot] < 0) continue;
    const at::Tensor& constant = graph.values[slot].constant;
    // A number that stands in for a tensor stays on the host, where every device's operators expect it.
    if (constant.defined())
      constants_[slot] =
          constant.unsafeGetTensorImpl()->is_wrapped_number() ? constant : constant.to(tensors_on(device));
    const bool is_read_at_end = slot == output_ || (predicts_tokens_ && slot == Graph::kInput);
    if (!is_read_at_end) steps_[last_use[slot]].released.push_back(slot);
  }
}

std::vector<Layer> Runner::layers() const {
  std::vector<Layer> layers;
  for (int layer = 0; layer < std::ssize(step_of_layer_); ++layer) {
    const GemmNode& gemm = node_of(layer);
    layers.push_back({gemm.name, gemm.kind_name(), gemm.shape(batch_), gemm.quantisation});
  }
  return layers;
}

Activations Runner::input(const at::Tensor& samples) const {
  return {Activations::kInput,
          std::make_shared<Slots>(
              Slots{{{Graph::kInput, samples.to(tensors_on(device_), samples.scalar_type(), true)}}}),
          samples.nbytes()};
}

PassResult Runner::run(const Pass& pass) const {
  if (gpu_backend_) {
    static std::mutex one_at_a_time;  // The back end has one stream and one scratch space.
    const std::scoped_lock lock(one_at_a_time);
    return Execution(*this, pass, *gpu_backend_).run();
  }
  return Execution(*this, pass, backend_of_this_thread(device_)).run();
}

}  // namespace abft
