#include "engine/run/calibrator.h"

#include <atomic>
#include <cmath>
#include <utility>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/config/values.h"
#include "engine/run/calibration_samples.h"

namespace abft {

void Calibrator::ensure(const Subject& subject, const std::set<Key>& keys, int threads,
                        const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  std::map<NumberFormat, std::set<Key>> missing;
  for (const Key& key : keys) {
    if (!known_.contains(stored_as(key))) missing[key.rounding].insert(stored_as(key));
  }
  // fp32 comes first. It gives int8's scales, and the σ and range of all other formats.
  if (!missing.empty() && in_fp32_.empty()) {
    measure(subject, {}, missing[{}], threads, monitor);
    missing.erase(NumberFormat());
  }
  for (const auto& [rounding, its_keys] : missing) measure(subject, rounding, its_keys, threads, monitor);
}

std::vector<PassResult> Calibrator::run(const Subject& subject, std::span<const LayerAction> actions,
                                        int threads, const Monitor& monitor) {
  const std::vector<Index> all =
      calibration_samples(subject.task->samples(), subject.task->labels(), samples_);
  const Index samples = std::ssize(all);
  const Index batch_size = subject.info().batch;
  inputs_.resize(divide_up(samples, batch_size));
  batches_.resize(inputs_.size());
  std::atomic<Index> done = 0;
  monitor.report("Calibrating", 0, samples);
  parallel_for(std::ssize(inputs_), threads, [&](Index batch) {
    const auto chosen =
        std::span(all).subspan(batch * batch_size, std::min(batch_size, samples - batch * batch_size));
    if (!inputs_[batch].tensors)
      inputs_[batch] = subject.task->in_file_order().prepare(
          chosen, 0, divide_up(threads, static_cast<int>(inputs_.size())));
    if (batches_[batch].moments.empty())
      batches_[batch] = subject.model->run({.from = inputs_[batch],
                                            .samples = {0, static_cast<int>(chosen.size())},
                                            .actions = actions,
                                            .monitor = monitor});
    monitor.report("Calibrating", done += std::ssize(chosen), samples);
  });
  return std::exchange(batches_, {});
}

// All layers run in the format, so that a layer's floors do not depend on what was asked of the others.
void Calibrator::measure(const Subject& subject, NumberFormat rounding, const std::set<Key>& keys,
                         int threads, const Monitor& monitor) {
  const bool integer = rounding.is_quantised();
  std::vector<LayerAction> actions;
  auto key = keys.begin();
  for (int layer = 0; layer < std::ssize(subject.info().layers); ++layer) {
    LayerAction action{
        .layer = layer, .faults = {.format = rounding}, .moments = in_fp32_.empty() || integer};
    if (const Layer& own = subject.info().layers[layer]; integer && own.is_quantised()) {
      action.quantisation = own.quantisation;
    } else if (integer) {
      const std::vector<float> weights = subject.model->largest_weights(layer);
      const Moments& plain = in_fp32_[layer];
      action.quantisation = weights.empty() ? quantise_activations(plain.weight, plain.input)
                                            : quantise_weight(weights, plain.input);
    }
    action.faults.scales = action.quantisation.held_as();
    actions.push_back(action);
    action.moments = false;
    action.surveying = is_rough() ? Surveying::gemms : Surveying::round_off;
    for (; key != keys.end() && key->layer == layer; ++key) {
      action.protection.block = key->block;
      actions.push_back(action);
    }
  }
  if (std::exchange(underway_, {rounding, keys}) != std::pair(rounding, keys)) batches_.clear();
  const std::vector<PassResult> results = run(subject, actions, threads, monitor);

  std::vector<Moments> moments = in_fp32_;
  moments.resize(subject.info().layers.size());
  key = keys.begin();
  for (std::size_t index = 0; index < actions.size(); ++index) {
    const LayerAction& action = actions[index];
    Moments all;
    Peaks peaks;
    for (const PassResult& result : results) {
      all += result.moments[index];
      if (action.surveying != Surveying::none) peaks += result.surveys[index].peaks;
    }
    if (!std::isfinite(peaks.gemm_deviation) || !std::isfinite(all.squares)) {
      throw InputError(subject.data->name + ": makes the layer " +
                       in_quotes(subject.info().layers[action.layer].name) + " overflow in " +
                       text_of(rounding) + " even without faults. Check the images and the preprocessing.");
    }
    if (is_rough()) peaks.tile_deviation = peaks.line_deviation = peaks.gemm_deviation;
    if (action.moments) moments[action.layer] = all;
    if (action.surveying == Surveying::none) continue;
    const Moments& own = moments[action.layer];
    known_[*key++] = {std::sqrt(std::max(0.0, own.squares / own.count - std::pow(own.sum / own.count, 2))),
                      peaks, own.lowest, own.highest, action.quantisation};
  }
  if (in_fp32_.empty()) in_fp32_ = std::move(moments);
}

}  // namespace abft
