#include "engine/model/graph/runner.h"

#include "engine/common/workers.h"
#include "engine/model/graph/reports.h"
#include "engine/model/graph/token_readout.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

bool surveys(const LayerAction& action) { return action.surveying != Surveying::none; }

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
        idle_{0, runner.batch_},
        slots_(runner.constants_.size()),
        tallies_(pass.actions.size(), tensors_on(runner.device_)),
        unrepaired_(pass.actions.size() * pass.samples.size(), tensors_on(runner.device_)),
        surveys_(std::ranges::any_of(pass.actions, surveys) ? pass.actions.size() : 0,
                 tensors_on(runner.device_)),
        moments_(pass.actions.size(), tensors_on(runner.device_)) {
    for (const auto& [slot, tensor] : pass.from.tensors->alive) slots_[slot] = tensor;
    const bool may_idle = runner.batch_ <= Idle::kMostSlots;
    for (int slot = 0; slot < runner.batch_; ++slot) {
      if (slot < pass.samples.begin || slot >= pass.samples.end ||
          (may_idle && (pass.idle >> slot & 1) != 0)) {
        idle_.bits |= may_idle ? Count{1} << slot : 0;
      } else if (!busy_.empty() && busy_.back().end == slot) {
        ++busy_.back().end;
      } else {
        busy_.push_back({slot, slot + 1});
      }
    }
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
    result.tallies = tallies_.to_host();
    result.unrepaired = unrepaired_.to_host();
    result.surveys = surveys_.to_host();
    result.moments = moments_.to_host();
    result.input_peaks = std::move(input_peaks_);
    result.launches_per_layer = runner_.device_ == Device::cpu ? 0 : most_launches_;
    return result;
  }

 private:
  at::Tensor summaries_of(const at::Tensor& logits, PassResult& result) const {
    const auto record = pass_.record_expectation ? std::make_shared<Expectation>() : nullptr;
    result.expectation = record;
    return summarise_tokens(logits.squeeze(1), of_samples(read(Graph::kInput)).flatten(1), pass_.expected,
                            record.get());
  }

  void read_logits(PassResult& result) const {
    if (!pass_.keep_logits && !pass_.reader) return;
    const auto to_host = [](const at::Tensor& tensor) {
      return tensor.to(at::kCPU, at::kFloat).contiguous();
    };
    const auto values_of = [](const at::Tensor& dense) {
      return std::span(dense.const_data_ptr<float>(), dense.numel());
    };
    const at::Tensor whole = of_samples(read(runner_.output_));
    const at::Tensor outputs = to_host(runner_.predicts_tokens_ ? summaries_of(whole, result) : whole);
    const std::span logits = values_of(outputs);
    if (pass_.keep_logits) {
      const at::Tensor kept = runner_.predicts_tokens_ && pass_.keep_whole_logits ? to_host(whole) : outputs;
      result.logits.assign(values_of(kept).begin(), values_of(kept).end());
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
      if (action.protection.checksums || surveys(action)) kernel.weight_sums(action, backend_);
    }
  }

  at::Tensor read(Slot slot) const {
    if (slot == kNoSlot) return {};
    return slots_[slot].defined() ? slots_[slot] : runner_.constants_[slot];
  }

  at::Tensor of_samples(const at::Tensor& batch) const {
    return batch.unflatten(0, {runner_.batch_, -1}).slice(0, pass_.samples.begin, pass_.samples.end);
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
    const auto actions = std::ranges::equal_range(pass_.actions, step.layer, {}, &LayerAction::layer);
    const Count earlier_launches = backend_.launches();
    Product product =
        kernel.operands(read(gemm.x), read(gemm.w), actions.empty() ? no_action_ : actions.front(), backend_);
    for (const LayerAction& action : actions)
      run_action(kernel, product, &action - pass_.actions.data(), actions.size() == 1);
    if (!product.y.defined()) kernel.multiply(product, backend_, idle_);
    slots_[step.outputs.front()] = kernel.finish(product, read(gemm.residual), busy_, backend_);
    most_launches_ =
        std::max(most_launches_, static_cast<int>(backend_.launches() - earlier_launches) + product.copies);
  }

  GemmBatch batch_of(const Gemm& gemm, Span samples) const {
    return {GemmBatch{gemm}[Index{samples.begin} * gemm.shape.gemms], samples.size(),
            pass_.first_sample + samples.begin};
  }

  void run_action(const GemmKernel& kernel, Product& product, std::size_t index, bool is_only_action) {
    const LayerAction& action = pass_.actions[index];
    LayerJob job{
        .faults = action.faults,
        .protection = action.protection,
        .tally = tallies_[index],
        .survey = surveys(action) ? surveys_[index] : nullptr,
        .surveying = action.surveying,
        .unrepaired = {unrepaired_[index * pass_.samples.size()], pass_.first_sample + pass_.samples.begin}};
    job.faults.trial = pass_.trial;
    Product seen = product;
    if (job.corrupts_inputs()) {
      // Other readers of these activations, such as a shortcut, keep the clean ones.
      seen.y.reset();
      if (!is_only_action || !seen.owns_x) seen.x = seen.counted(seen.x, seen.x.clone());
      if (!seen.packed && (!is_only_action || !seen.owns_w)) seen.w = seen.counted(seen.w, seen.w.clone());
      job.batch = batch_of(kernel.view(seen), pass_.samples);
      backend_.corrupt_inputs(job);
    }
    if (!seen.y.defined())
      kernel.multiply(seen, backend_, idle_, pass_.memory, action.layer < pass_.remembered_layers);
    product.y = seen.y;
    product.copies = seen.copies;
    if (action.moments) note_moments(kernel.node(), seen, index);

    const Gemm gemm = kernel.view(seen);
    const HeldWeightSums sums =
        job.needs_checksums() ? kernel.weight_sums(action, backend_) : HeldWeightSums();
    job.weight_sums = sums.pointers();
    std::optional<Buffer<Verdict>> verdicts;
    if (action.records_verdicts) {
      job.verdicts = verdicts
                         .emplace(backend_, gemm.shape.gemms *
                                                VerdictLayout(gemm.shape, job.protection.block, 0).per_gemm())
                         .data();
    }
    for (const Span samples : busy_) {
      job.batch = batch_of(gemm, samples);
      backend_.run(job);
    }
    if (action.operands_hook) {
      for (at::Tensor* operand : {&seen.w, &seen.x}) *operand = operand->cpu();
      action.operands_hook(batch_of(kernel.view(seen), pass_.samples).first);
    }
    if (!action.output_hook) return;
    const at::Tensor y = outputs_of_samples(seen);
    const at::Tensor on_host = y.cpu();
    action.output_hook({{on_host.data_ptr<float>(), static_cast<std::size_t>(on_host.numel())},
                        gemm.y,
                        verdicts ? verdicts->to_host() : std::vector<Verdict>()});
    y.copy_(on_host);
  }

  // As they lie in memory.
  at::Tensor outputs_of_samples(const Product& product) const {
    const Index each = product.y.numel() / runner_.batch_;
    return product.y.as_strided({each * pass_.samples.size()}, {1},
                                each * pass_.samples.begin + product.y.storage_offset());
  }

  void note_moments(const GemmNode& gemm, const Product& product, std::size_t index) {
    at::Tensor y = outputs_of_samples(product);
    const at::Tensor x = of_samples(product.x);
    const at::Tensor nothing = at::zeros({1}, y.options());
    const at::Tensor w = product.packed ? nothing : of_samples(product.w);
    const bool has_tokens = gemm.is_of_text && gemm.kind == GemmKind::linear;
    const int apart = has_tokens && runner_.predicts_tokens_ && product.shape.n() > 1 ? 1 : 0;
    at::Tensor first = nothing;
    if (apart > 0) {
      y = y.view({pass_.samples.size(), product.shape.n(), -1});
      first = y.select(1, 0);
      y = y.slice(1, apart);
    }
    // A softmax ignores what all logits of a token share, which in GPT-2 is ten times their spread.
    const auto squares_about_means = [&] {
      const auto by_token = [](const at::Tensor& roots) { return roots.to(at::kDouble).square().sum(); };
      return by_token(at::linalg_vector_norm(y, 2, -1)) - by_token(y.mean(-1)) * y.size(-1);
    };
    moments_.doubles(index).copy_(
        at::stack({at::full({}, y.numel(), y.options().dtype(at::kDouble)),
                   apart > 0 ? nothing.sum() : y.sum(), apart > 0 ? squares_about_means() : y.square().sum(),
                   y.amin(), y.amax(), w.amin(), w.amax(), x.amin(), x.amax(), first.amin(), first.amax()}));
    if (!has_tokens) return;
    const at::Tensor peaks = x.slice(1, apart).abs().amax({0, 1}).cpu();
    input_peaks_.resize(pass_.actions.size());
    input_peaks_[index].assign(peaks.const_data_ptr<float>(), peaks.const_data_ptr<float>() + peaks.numel());
  }

  const LayerAction no_action_;
  const Runner& runner_;
  const Pass& pass_;
  Backend& backend_;
  Idle idle_;  // Padding too.
  std::vector<Span> busy_;
  std::vector<at::Tensor> slots_;
  std::vector<c10::IValue> stack_;
  Reports<Tally> tallies_;
  Reports<std::uint8_t> unrepaired_;
  Reports<Survey> surveys_;
  Reports<Moments> moments_;
  std::vector<std::vector<float>> input_peaks_;
  int most_launches_ = 0;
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
    const char* product = gemm.name.find("matmul") == std::string::npos ? "attention" : "matmul";
    const char* kind = gemm.kind == GemmKind::product  ? product
                       : gemm.kind == GemmKind::linear ? "linear"
                                                       : "convolution";
    layers.push_back({gemm.name, kind, gemm.shape(batch_), gemm.quantisation});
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
  thread_local std::map<Device, std::unique_ptr<Backend>> backends;
  if (!backends.contains(device_)) backends[device_] = make_backend(device_);
  return Execution(*this, pass, *backends[device_]).run();
}

}  // namespace abft
