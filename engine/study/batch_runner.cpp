#include "engine/study/batch_runner.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace abft {
namespace {

// The last layer to start by each of these shares of the work.
std::vector<int> checkpoint_layers(const ModelInfo& model) {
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

BatchRunner::BatchRunner(const Subject& subject, Index first_image, Index images, MemoryBudget budget,
                         int decoding_threads)
    : subject_(subject),
      begin_(first_image),
      end_(first_image + images),
      batch_size_(subject.info().batch),
      budget_(budget),
      decoding_threads_(decoding_threads),
      checkpoints_(checkpoint_layers(subject.info())) {}

Index BatchRunner::batches_for(Index images) const {
  return images > 0 ? divide_up(std::min(begin_ + images, end_), batch_size_) - begin_ / batch_size_ : 0;
}

Index BatchRunner::images_before(Index batch) const {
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
    pass.tasks = clean.tasks;
    pass.memory = memory;
    pass.remembered_layers = clean.remembered_layers;
    entry->clean[*clean.key] = CleanBatch(subject_.model->run(pass));
    layers_run_ += subject_.info().layers.size();
  }
  return entry->clean[*clean.key];
}

Activations BatchRunner::input(Index batch, const Pass& pass) {
  const std::shared_ptr<Input> entry = entry_of(batch);
  const std::scoped_lock lock(entry->mutex);
  if (!entry->activations.tensors) {
    std::vector<Index> images(pass.images.size());
    std::iota(images.begin(), images.end(), pass.first_image + pass.images.begin);
    entry->activations = subject_.prepare(images, pass.images.begin, decoding_threads_);
  }
  return entry->activations;
}

void BatchRunner::release(Index batch) {
  const std::scoped_lock lock(mutex_);
  if ((batch + 1) * batch_size_ * subject_.info().input.values() * sizeof(float) > budget_.inputs)
    inputs_.erase(batch);
}

std::shared_ptr<const BatchRunner::Trail> BatchRunner::trail_at(TrailPlace place) {
  const std::scoped_lock lock(mutex_);
  return trails_.contains(place) ? trails_[place] : nullptr;
}

void BatchRunner::keep(TrailPlace place, Trail trail) {
  trail.bytes = trail.pass.surveys.size() * (sizeof(Survey) + sizeof(Tally) + sizeof(Moments));
  for (const Activations& activations : trail.pass.kept) trail.bytes += activations.bytes;
  const std::scoped_lock lock(mutex_);
  const std::size_t total =
      trail_bytes_ + trail.bytes - (trails_.contains(place) ? trails_[place]->bytes : 0);
  if (total > budget_.activations) return;
  trail_bytes_ = total;
  trails_[place] = std::make_shared<const Trail>(std::move(trail));
}

Pass BatchRunner::pass_over(Index batch, const Monitor& monitor) const {
  const Index first = begin_ + images_before(batch);
  const auto slot = static_cast<int>(first % batch_size_);
  return {.first_image = first - slot,
          .images = {slot, slot + static_cast<int>(images_before(batch + 1) - images_before(batch))},
          .monitor = monitor};
}

Pass BatchRunner::start(Index batch, const Monitor& monitor) {
  Pass pass = pass_over(batch, monitor);
  pass.from = input(batch, pass);
  return pass;
}

PassResult BatchRunner::run(const Plan& plan, Index batch, int trial, const Monitor& monitor,
                            ProductMemory* memory) {
  Pass pass = pass_over(batch, monitor);
  pass.tasks = plan.tasks;
  pass.memory = memory;
  pass.remembered_layers = plan.remembered_layers;
  pass.trial = static_cast<std::uint32_t>(trial);
  if (plan.key->focus) pass.keep = checkpoints_;
  const CleanBatch clean = plan.clean ? clean_result(*plan.clean, batch, monitor, memory) : CleanBatch();
  if (plan.clean && plan.key->is_clean) return {clean.logits, std::vector<Tally>(plan.tasks.size())};
  if (plan.clean) pass.idle = clean.images_left_alone(pass, subject_.info());

  const std::shared_ptr<const Trail> trail = trail_at({batch, trial});
  std::vector<Activations> still_valid = trail ? trail->pass.kept : std::vector<Activations>();
  const int shared = trail ? plan.key->shared_layers(*trail->key) : 0;
  std::erase_if(still_valid, [&](const Activations& activations) { return activations.layer > shared; });
  pass.from = still_valid.empty() ? input(batch, pass) : still_valid.back();

  const bool all_idle = std::popcount(pass.idle) == pass.images.size();
  PassResult result =
      all_idle ? PassResult{clean.logits, std::vector<Tally>(plan.tasks.size())} : subject_.model->run(pass);
  if (pass.idle != 0) clean.fill_in(result, pass, subject_.info());
  const int skipped = std::max(pass.from.layer, 0);
  layers_run_ += all_idle ? 0 : subject_.info().layers.size() - skipped;
  if (skipped > 0) std::copy_n(trail->pass.tallies.begin(), skipped, result.tallies.begin());
  if (!plan.key->focus) return result;
  if (skipped > 0) std::copy_n(trail->pass.surveys.begin(), skipped, result.surveys.begin());
  result.kept.insert(result.kept.begin(), still_valid.begin(), still_valid.end());
  keep({batch, trial}, {plan.key, result});
  result.kept.clear();
  return result;
}

}  // namespace abft
