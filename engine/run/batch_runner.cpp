#include "engine/run/batch_runner.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace abft {
namespace {

// The last layer to start by each of these shares of the work.
std::vector<int> layers_to_cache(const ModelInfo& model) {
  std::vector<int> layers;
  for (const double share : {0.25, 0.5, 0.75, 0.9}) {
    double before = 0;
    int layer = 0;
    for (; layer + 1 < std::ssize(model.layers); ++layer) {
      before += model.layers[layer].multiply_adds();
      if (before > share * model.multiply_adds()) break;
    }
    if (layer > 0) layers.push_back(layer);
  }
  return layers;
}

}  // namespace

BatchRunner::BatchRunner(const Subject& subject, Index first_sample, Index samples, MemoryBudget budget,
                         int decoding_threads)
    : subject_(subject),
      begin_(first_sample),
      end_(first_sample + samples),
      batch_size_(subject.info().batch),
      budget_(budget),
      decoding_threads_(decoding_threads),
      cached_layers_(layers_to_cache(subject.info())) {}

Index BatchRunner::batches_for(Index samples) const {
  return samples > 0 ? divide_up(std::min(begin_ + samples, end_), batch_size_) - begin_ / batch_size_ : 0;
}

Index BatchRunner::samples_before(Index batch) const {
  return std::clamp((begin_ / batch_size_ + batch) * batch_size_, begin_, end_) - begin_;
}

std::shared_ptr<BatchRunner::Input> BatchRunner::entry_of(Index batch) {
  const std::scoped_lock lock(mutex_);
  if (!inputs_[batch]) inputs_[batch] = std::make_shared<Input>();
  return inputs_[batch];
}

CleanBatch BatchRunner::clean_result(const Plan& clean, Index batch, const Monitor& monitor,
                                     ProductMemory* memory) {
  const std::shared_ptr<Input> entry = entry_of(batch);
  const std::scoped_lock lock(entry->clean_mutex);
  if (!entry->clean.contains(*clean.key)) {
    Pass pass = start(batch, monitor);
    pass.actions = clean.actions;
    pass.memory = memory;
    pass.remembered_layers = clean.remembered_layers;
    pass.keep_logits = clean.keep_logits;
    pass.keep_whole_logits = clean.keep_whole_logits;
    pass.record_expectation = clean.record_expectation;
    entry->clean[*clean.key] = CleanBatch(subject_.model->run(pass));
    layers_run_ += subject_.info().layers.size();
  }
  return entry->clean[*clean.key];
}

Activations BatchRunner::input(Index batch, const Pass& pass) {
  const std::shared_ptr<Input> entry = entry_of(batch);
  const std::scoped_lock lock(entry->mutex);
  if (!entry->activations.tensors) {
    std::vector<Index> samples(pass.samples.size());
    std::iota(samples.begin(), samples.end(), pass.first_sample + pass.samples.begin);
    entry->activations = subject_.prepare(samples, pass.samples.begin, decoding_threads_);
  }
  return entry->activations;
}

void BatchRunner::release(Index batch) {
  const std::scoped_lock lock(mutex_);
  if (inputs_.contains(batch))
    std::erase_if(inputs_[batch]->clean,
                  [](const auto& clean) { return clean.second.expectation != nullptr; });
  if ((batch + 1) * batch_size_ * (subject_.info().input.values() + subject_.task->answer_size()) *
          sizeof(float) >
      budget_.inputs)
    inputs_.erase(batch);
}

std::shared_ptr<const BatchRunner::CachedPass> BatchRunner::cached_at(CachePlace place) {
  const std::scoped_lock lock(mutex_);
  return cached_passes_.contains(place) ? cached_passes_[place] : nullptr;
}

void BatchRunner::keep(CachePlace place, CachedPass cached) {
  cached.bytes = cached.pass.surveys.size() * (sizeof(Survey) + sizeof(Tally) + sizeof(Moments));
  for (const Activations& activations : cached.pass.kept) cached.bytes += activations.bytes;
  const std::scoped_lock lock(mutex_);
  const std::size_t total =
      cached_bytes_ + cached.bytes - (cached_passes_.contains(place) ? cached_passes_[place]->bytes : 0);
  if (total > budget_.activations) return;
  cached_bytes_ = total;
  cached_passes_[place] = std::make_shared<const CachedPass>(std::move(cached));
}

Pass BatchRunner::pass_over(Index batch, const Monitor& monitor) const {
  const Index first = begin_ + samples_before(batch);
  const auto slot = static_cast<int>(first % batch_size_);
  return {.first_sample = first - slot,
          .samples = {slot, slot + static_cast<int>(samples_before(batch + 1) - samples_before(batch))},
          .monitor = monitor,
          .reader = subject_.task.get(),
          .keep_logits = false};
}

Pass BatchRunner::start(Index batch, const Monitor& monitor) {
  Pass pass = pass_over(batch, monitor);
  pass.from = input(batch, pass);
  return pass;
}

PassResult BatchRunner::run(const Plan& plan, Index batch, int trial, const Monitor& monitor,
                            ProductMemory* memory) {
  Pass pass = pass_over(batch, monitor);
  pass.actions = plan.actions;
  pass.memory = memory;
  pass.remembered_layers = plan.remembered_layers;
  pass.keep_logits = plan.keep_logits;
  pass.keep_whole_logits = plan.keep_whole_logits;
  pass.trial = static_cast<std::uint32_t>(trial);
  if (plan.key->in_detail) pass.keep = cached_layers_;
  const CleanBatch clean = plan.clean ? clean_result(*plan.clean, batch, monitor, memory) : CleanBatch();
  if (plan.clean && plan.key->is_clean) return clean.as_result(pass.samples);
  pass.expected = clean.expectation.get();
  if (plan.skips_samples)
    pass.idle = clean.samples_left_alone(pass, subject_.info(), subject_.task->length_of(pass.first_sample));

  const std::shared_ptr<const CachedPass> cached = cached_at({batch, trial});
  std::vector<Activations> still_valid = cached ? cached->pass.kept : std::vector<Activations>();
  const int shared = cached ? plan.key->shared_layers(*cached->key) : 0;
  std::erase_if(still_valid, [&](const Activations& activations) { return activations.layer > shared; });
  pass.from = still_valid.empty() ? input(batch, pass) : still_valid.back();

  const bool all_idle = std::popcount(pass.idle) == pass.samples.size();
  PassResult result = all_idle ? clean.as_result(pass.samples) : subject_.model->run(pass);
  if (pass.idle != 0) clean.fill_in(result, pass, subject_.info());
  const int skipped = std::max(pass.from.layer, 0);
  layers_run_ += all_idle ? 0 : subject_.info().layers.size() - skipped;
  if (skipped > 0) {
    std::copy_n(cached->pass.tallies.begin(), skipped, result.tallies.begin());
    std::copy_n(cached->pass.unrepaired.begin(), skipped * pass.samples.size(), result.unrepaired.begin());
  }
  if (!plan.key->in_detail) return result;
  if (skipped > 0) std::copy_n(cached->pass.surveys.begin(), skipped, result.surveys.begin());
  result.kept.insert(result.kept.begin(), still_valid.begin(), still_valid.end());
  keep({batch, trial}, {plan.key, result});
  result.kept.clear();
  return result;
}

}  // namespace abft
