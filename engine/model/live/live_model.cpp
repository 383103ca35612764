#include "engine/model/live/live_model.h"

#include <ATen/ExpandUtils.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <list>

#include "engine/common/error.h"
#include "engine/model/graph/interceptor.h"
#include "engine/model/graph/layer_work.h"
#include "engine/model/live/live_gemm.h"
#include "engine/model/live/live_names.h"

namespace abft {
namespace {

// Our own calls run in fp32 and without gradients, whatever modes the model is under.
struct PlainCalls {
  Unintercepted unintercepted;
  c10::impl::ExcludeDispatchKeyGuard without_autocast{c10::autocast_dispatch_keyset};
  at::NoGradGuard without_gradients;
  at::NoTF32Guard exact;
};

bool is_empty(const c10::IValue& value) {
  return value.isTensor() && value.toTensor().defined() && value.toTensor().numel() == 0;
}

// PyTorch turns its own errors into the exceptions that its users know, but it would garble ours.
void rethrow_if_ours(const std::exception_ptr& failure) try {
  if (failure) std::rethrow_exception(failure);
} catch (const InputError&) {
  throw;
} catch (...) {  // NOLINT(bugprone-empty-catch)
}

// That takes thousands of dot products, which are slow down the columns of a weight such as GPT-2's.
bool recomputes_clean_values(const LayerAction& action) {
  return action.protection.range.enabled && action.protection.uncorrectable == Uncorrectable::recompute;
}

// A mask that is added would let Inf and NaN through from the scores that it is meant to hide.
void clear_masked_scores(const c10::OperatorHandle& op, Interceptor::Stack& stack) {
  at::Tensor scores = stack[0].toTensor();
  const at::Tensor mask = stack[1].toTensor();
  if (!mask.is_floating_point() || mask.dim() < 2 || !at::is_expandable_to(mask.sizes(), scores.sizes()))
    return;
  const at::Tensor hidden = mask.le(mask.scalar_type() == at::kHalf ? -6e4 : -1e30);
  stack[0] = op.schema().is_mutable() ? scores.masked_fill_(hidden, 0) : scores.masked_fill(hidden, 0);
}

}  // namespace

// What an operator needs, found once as most take only microseconds.
struct OperatorTreatment {
  enum class Kind : std::uint8_t { plain, gemm, softmax, sum, view };

  Kind kind = Kind::plain;
  std::string name;
  const char* why_unprotected = nullptr;

  explicit OperatorTreatment(const c10::OperatorHandle& op) : name(plain_name_of(op)) {
    const auto& [full, overload] = op.operator_name();
    kind = holds_gemm(op)                                              ? Kind::gemm
           : is_softmax(full)                                          ? Kind::softmax
           : name == "add" && overload == "Tensor"                     ? Kind::sum
           : (name == "view" && overload.empty()) || name == "view_as" ? Kind::view
                                                                       : Kind::plain;
    const bool is_torchs =
        full.starts_with("aten::") || full.starts_with("prim") || full.starts_with("profiler::");
    why_unprotected = is_torchs ? abft::why_unprotected(name)
                                : "is not one of PyTorch's own operators, so it is not opened";
  }
};

class LiveModel::Execution final : public Interceptor {
 public:
  Execution(std::vector<NamedMemory> memory, bool predicts_tokens, Device device)
      : names(std::move(memory)), predicts_tokens_(predicts_tokens), wanted_(device) {}

  void call(const LiveCall& call, const LivePlan& plan, const std::function<void()>& forward) {
    call_ = call;
    plan_ = &plan;
    if (call.is_of_text && predicts_tokens_ && !info.text)
      info.text.emplace().form = TextInput::Form::windows;
    failure = nullptr;
    finished_.clear();
    names.begin_call();
    try {
      const Intercepting intercepting(*this);
      forward();
    } catch (...) {
      rethrow_if_ours(std::exchange(failure, nullptr));
      throw;
    }
    names.end_call();
    info.uncovered = uncovered;
    // Only now, so that the host does not wait for a GPU at each layer.
    for (Finished& one : std::exchange(finished_, {})) {
      if (!one.work) continue;  // It failed, and the model went on.
      one.work->report_to(one.report.found);
      plan.hear(one.report);
    }
  }

  void dispatch(const c10::OperatorHandle& op, Stack& stack) override {
    const OperatorTreatment& treatment = treatments_.try_emplace(&op.schema(), op).first->second;
    if (treatment.kind == OperatorTreatment::Kind::gemm && std::ranges::none_of(stack, is_empty) &&
        lower(*this, op, stack))
      return;
    const Unintercepted unintercepted;
    if (treatment.kind == OperatorTreatment::Kind::softmax) names.note_softmax(stack[0].toTensor());
    if (treatment.kind == OperatorTreatment::Kind::sum && call_.is_of_text &&
        names.are_scores(stack[0].toTensor()))
      clear_masked_scores(op, stack);
    // A convolution's output has its channels last, where the model may expect them first.
    if (treatment.kind == OperatorTreatment::Kind::view && !stack[0].toTensor().is_nested() &&
        !stack[0].toTensor().is_contiguous()) {
      const at::Tensor& whole = stack[0].toTensor();
      stack = {stack[1].isTensor() ? whole.reshape_as(stack[1].toTensor())
                                   : whole.reshape(stack[1].toDimVector())};
      return;
    }
    if (treatment.why_unprotected && treatment.kind == OperatorTreatment::Kind::plain)
      note_uncovered(treatment.name, treatment.why_unprotected);
    op.callBoxed(stack);
  }

  void record(const c10::OperatorHandle& op, Stack& stack) override {
    const Unintercepted unintercepted;
    op.callBoxed(stack);
  }

  bool varies(const c10::IValue& value) const override {
    bool found = false;
    for_each_tensor(value, [&](const at::Tensor& tensor) { found |= !names.is_weight(tensor); });
    return found;
  }

  // A weight may be computed in each call, as by weight norm.
  bool passes_as_weight(const c10::IValue& /*value*/) const override { return true; }
  bool has_several_windows(const at::Tensor& /*images*/) const override { return false; }

  bool can_multiply(const at::Tensor& operand) const override {
    const at::ScalarType type = operand.scalar_type();
    return (type == at::kFloat || type == at::kHalf || type == at::kBFloat16) &&
           operand.layout() == at::kStrided && !operand.is_nested() &&
           (operand.is_cpu() || operand.is_cuda());
  }

  at::Tensor add_gemm(GemmNode node, const at::Tensor& w, const at::Tensor& x,
                      const at::Tensor& bias) override {
    const PlainCalls plain;
    const c10::DeviceGuard on_device(x.device());
    const bool is_product = node.kind == GemmKind::product;
    node.name = is_product ? names.of_product(x, w.numel() / w.size(-1) * x.size(-1))
                           : names.of_weight(w, node.kind == GemmKind::convolution);
    node.is_of_text = call_.is_of_text;
    node.weight = w;
    set_sizes(node, w, x);
    const int samples = deal_out(node);
    const int index = indices.try_emplace(node.name, static_cast<int>(indices.size())).first->second;
    weights.resize(indices.size());
    const Layer layer{node.name, node.kind_name(), node.shape(samples)};
    info.layers.resize(indices.size());
    if (Layer& largest = info.layers[index];
        largest.name.empty() || layer.multiply_adds() > largest.multiply_adds())
      largest = layer;

    Finished& one =
        finished_.emplace_back(LiveReport{index, layer.shape, samples}, plan_->actions_for(index, layer));
    if (!is_product)
      weights[index].fill(node, w, bias,
                          x.is_cpu() && std::ranges::any_of(one.actions, recomputes_clean_values));
    const GemmKernel kernel(node, samples, weights[index].packed());
    one.pass = {.first_sample = plan_->first_sample,
                .samples = {0, samples},
                .actions = one.actions,
                .trial = plan_->trial};
    LayerWork& work =
        one.work.emplace(one.pass, backend_for(x.device()), samples, x.device(), info.predicts_tokens());
    work.uses_torchs_threads = x.is_cpu() && wanted_ != Device::cuda_sim;
    if (plan_->own_method)
      work.after_checks = [&](const Product& seen) {
        one.report.own_operations = apply_own_method(plan_->own_method, node, seen, samples);
      };
    return work.run(kernel, index, x.to(at::kFloat), is_product ? w.to(at::kFloat) : at::Tensor())
        .to(x.scalar_type());
  }

  LiveNames names;
  ModelInfo info;
  std::map<std::string, int> indices;
  std::vector<LiveWeight> weights;

 private:
  struct Finished {
    LiveReport report;
    std::vector<LayerAction> actions;
    Pass pass;
    std::optional<LayerWork> work;
  };

  // Says how the node's rows belong to the call's samples, and returns how many of those it has. Rows that
  // cannot be shared out evenly, such as a detector's proposals, count as one sample.
  int deal_out(GemmNode& node) {
    const std::vector<std::int64_t>& sizes = node.x_sizes;
    const int samples = call_.samples;
    if (node.groups > 1) return static_cast<int>(sizes[0]);
    if (node.rows() % samples != 0) return 1;
    if (node.kind != GemmKind::linear) return samples;
    // PyTorch's own attention has the sequence first, and flattens it so for its last projection.
    if (sizes.size() == 3 && sizes[0] != samples && sizes[1] == samples)
      sequence_first_in_ = names.module;
    else if (sizes.size() != 2 || sequence_first_in_ != names.module)
      sequence_first_in_.reset();
    node.run = sequence_first_in_ && samples > 1 ? 1 : 0;
    return samples;
  }

  Backend& backend_for(at::Device device) {
    if (wanted_ != Device::automatic && (wanted_ == Device::cuda) != device.is_cuda())
      throw InputError(c10::str("--device ", name_of(wanted_), ": the model's tensors are on ", device,
                                ". Move the model, or leave this out."));
    if (device.is_cpu()) return backend_of_this_thread(wanted_ == Device::cuda_sim ? wanted_ : Device::cpu);
    if (c10::impl::VirtualGuardImpl(device.type()).getStream(device).id() != 0)
      throw InputError("The model runs on a CUDA stream of its own. Run it on the default stream.");
    std::unique_ptr<Backend>& own = gpus_[device.index()];
    if (!own) own = make_backend(Device::cuda);
    return *own;
  }

  bool predicts_tokens_;
  Device wanted_;
  LiveCall call_;
  const LivePlan* plan_ = nullptr;
  std::optional<std::string> sequence_first_in_;
  std::unordered_map<const c10::FunctionSchema*, OperatorTreatment> treatments_;
  std::map<int, std::unique_ptr<Backend>> gpus_;
  std::list<Finished> finished_;
};

LiveModel::LiveModel(std::vector<NamedMemory> weights, bool predicts_tokens, Device device)
    : execution_(std::make_unique<Execution>(std::move(weights), predicts_tokens, device)) {}

LiveModel::~LiveModel() = default;

void LiveModel::call(const LiveCall& call, const LivePlan& plan, const std::function<void()>& forward) {
  execution_->call(call, plan, forward);
}

void LiveModel::set_module(std::string path) { execution_->names.module = std::move(path); }

const ModelInfo& LiveModel::info() const { return execution_->info; }

std::vector<float> LiveModel::largest_weights(int layer, std::span<const int> smoothing_shifts) const {
  return largest_by_output(execution_->weights[layer].values(), smoothing_shifts);
}

std::vector<float> LiveModel::largest_weights_by_input(int layer) const {
  return largest_by_input(execution_->weights[layer].values());
}

bool LiveModel::forget_misnamed_layers() {
  if (!std::exchange(execution_->names.has_guessed_wrong, false)) return false;
  execution_->indices.clear();
  execution_->weights.clear();
  execution_->info.layers.clear();
  return true;
}

void LiveModel::forget_uncovered() { execution_->info.uncovered = execution_->uncovered = {}; }

}  // namespace abft
