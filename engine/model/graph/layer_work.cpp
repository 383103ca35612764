#include "engine/model/graph/layer_work.h"

#include <ATen/Parallel.h>

#include "kernels/cpu/cpu_backend.h"

namespace abft {
namespace {

constexpr Count kMultiplyAddsWorthAThread = 1 << 20;
constexpr Index kValuesWorthAThread = 1 << 14;

bool surveys(const LayerAction& action) { return action.surveying != Surveying::none; }

// Where the samples are shared out already, LibTorch runs the parts on the calling thread.
Backend& backend_with_torchs_threads() {
  thread_local const std::unique_ptr<Backend> own = make_cpu_backend(
      [](Index values, const PartOfWork& work) { at::parallel_for(0, values, kValuesWorthAThread, work); });
  return *own;
}

}  // namespace

Backend& backend_of_this_thread(Device device) {
  thread_local std::map<Device, std::unique_ptr<Backend>> backends;
  std::unique_ptr<Backend>& own = backends[device];
  if (!own) own = make_backend(device);
  return *own;
}

LayerWork::LayerWork(const Pass& pass, Backend& backend, int batch, at::Device device, bool predicts_tokens)
    : pass_(pass),
      backend_(backend),
      batch_(batch),
      predicts_tokens_(predicts_tokens),
      idle_{0, batch},
      tallies_(pass.actions.size(), device),
      unrepaired_(pass.actions.size() * pass.samples.size(), device),
      surveys_(std::ranges::any_of(pass.actions, surveys) ? pass.actions.size() : 0, device),
      moments_(pass.actions.size(), device) {
  const bool may_idle = batch <= Idle::kMostSlots;
  for (int slot = 0; slot < batch; ++slot) {
    if (slot < pass.samples.begin || slot >= pass.samples.end || (may_idle && (pass.idle >> slot & 1) != 0)) {
      idle_.bits |= may_idle ? Count{1} << slot : 0;
    } else if (!busy_.empty() && busy_.back().end == slot) {
      ++busy_.back().end;
    } else {
      busy_.push_back({slot, slot + 1});
    }
  }
}

at::Tensor LayerWork::run(const GemmKernel& kernel, int layer, const at::Tensor& x, const at::Tensor& w,
                          const at::Tensor& residual) {
  static const LayerAction kNoAction;
  const auto actions = std::ranges::equal_range(pass_.actions, layer, {}, &LayerAction::layer);
  const Count earlier_launches = backend_.launches();
  Product product = kernel.operands(x, w, actions.empty() ? kNoAction : actions.front(), backend_);
  for (const LayerAction& action : actions)
    run_action(kernel, product, &action - pass_.actions.data(), actions.size() == 1);
  if (!product.y.defined()) kernel.multiply(product, backend_, idle_);
  at::Tensor y = kernel.finish(product, residual, busy_, backend_);
  most_launches_ =
      std::max(most_launches_, static_cast<int>(backend_.launches() - earlier_launches) + product.copies);
  return y;
}

void LayerWork::report_to(PassResult& result) {
  result.tallies = tallies_.to_host();
  result.unrepaired = unrepaired_.to_host();
  result.surveys = surveys_.to_host();
  result.moments = moments_.to_host();
  result.input_peaks = std::move(input_peaks_);
}

void LayerWork::run_job(LayerJob job, const Gemm& gemm, Span samples) {
  job.batch = batch_of(gemm, samples);
  if (!uses_torchs_threads || job.survey) return backend_.run(job);
  std::mutex counting;
  const auto grain =
      static_cast<Index>(kMultiplyAddsWorthAThread / (gemm.shape.multiply_adds() * gemm.shape.gemms));
  at::parallel_for(samples.begin, samples.end, grain, [&](Index begin, Index end) {
    Tally tally;
    LayerJob part = job;
    part.batch = batch_of(gemm, {static_cast<int>(begin), static_cast<int>(end)});
    part.tally = &tally;
    backend_with_torchs_threads().run(part);
    const std::scoped_lock lock(counting);
    *job.tally += tally;
  });
}

GemmBatch LayerWork::batch_of(const Gemm& gemm, Span samples) const {
  return {GemmBatch{gemm}[Index{samples.begin} * gemm.shape.gemms], samples.size(),
          pass_.first_sample + samples.begin};
}

void LayerWork::run_action(const GemmKernel& kernel, Product& product, std::size_t index,
                           bool is_only_action) {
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
  const HeldWeightSums sums = job.needs_checksums() ? kernel.weight_sums(action, backend_) : HeldWeightSums();
  job.weight_sums = sums.pointers();
  std::optional<Buffer<Verdict>> verdicts;
  if (action.records_verdicts) {
    job.verdicts = verdicts
                       .emplace(backend_, gemm.shape.gemms *
                                              VerdictLayout(gemm.shape, job.protection.block, 0).per_gemm())
                       .data();
  }
  for (const Span samples : busy_) run_job(job, gemm, samples);
  if (after_checks) after_checks(seen);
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
at::Tensor LayerWork::outputs_of_samples(const Product& product) const {
  const Index each = product.y.numel() / batch_;
  return product.y.as_strided({each * pass_.samples.size()}, {1},
                              each * pass_.samples.begin + product.y.storage_offset());
}

void LayerWork::note_moments(const GemmNode& gemm, const Product& product, std::size_t index) {
  at::Tensor y = outputs_of_samples(product);
  const at::Tensor x = of_samples(product.x);
  const at::Tensor nothing = at::zeros({1}, y.options());
  const at::Tensor w = product.packed ? nothing : of_samples(product.w);
  const bool has_tokens = gemm.is_of_text && gemm.kind == GemmKind::linear;
  const bool is_centred = has_tokens && predicts_tokens_;
  const int apart = is_centred && product.shape.n() > 1 ? 1 : 0;
  at::Tensor first = nothing;
  if (is_centred) {
    y = y.view({pass_.samples.size(), product.shape.n(), -1});
    if (apart > 0) first = y.select(1, 0);
    y = y.slice(1, apart);
  }
  // A softmax ignores what all logits of a token share, which in GPT-2 is ten times their spread.
  const auto squares_about_means = [&] {
    const auto by_token = [](const at::Tensor& roots) { return roots.to(at::kDouble).square().sum(); };
    return by_token(at::linalg_vector_norm(y, 2, -1)) - by_token(y.mean(-1)) * y.size(-1);
  };
  moments_.doubles(index).copy_(
      at::stack({at::full({}, y.numel(), y.options().dtype(at::kDouble)),
                 is_centred ? nothing.sum() : y.sum(), is_centred ? squares_about_means() : y.square().sum(),
                 y.amin(), y.amax(), w.amin(), w.amax(), x.amin(), x.amax(), first.amin(), first.amax()}));
  if (!has_tokens) return;
  const at::Tensor peaks = x.slice(1, apart).abs().amax({0, 1}).cpu();
  input_peaks_.resize(pass_.actions.size());
  input_peaks_[index].assign(peaks.const_data_ptr<float>(), peaks.const_data_ptr<float>() + peaks.numel());
}

}  // namespace abft
