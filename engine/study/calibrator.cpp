#include "engine/study/calibrator.h"

#include <atomic>
#include <cmath>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/config/values.h"
#include "engine/study/calibration_images.h"

namespace abft {

void Calibrator::ensure(const Subject& subject, const std::set<Key>& keys, int threads,
                        const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  std::map<NumberFormat, std::set<Key>> missing;
  for (const Key& key : keys) {
    if (!known_.contains(key)) missing[key.rounding].insert(key);
  }
  // fp32 comes first. It gives int8's scales, and the σ and range of all other formats.
  if (!missing.empty() && in_fp32_.empty()) missing.try_emplace({});
  for (const auto& [rounding, its_keys] : missing) measure(subject, rounding, its_keys, threads, monitor);
}

std::vector<PassResult> Calibrator::run(const Subject& subject, std::span<const LayerTask> tasks, int threads,
                                        const Monitor& monitor) {
  const std::vector<Index> all = calibration_images(subject.data->size, subject.labels, kImages);
  const Index images = std::ssize(all);
  const Index batch_size = subject.info().batch;
  inputs_.resize(divide_up(images, batch_size));
  std::vector<PassResult> results(inputs_.size());
  std::atomic<Index> done = 0;
  monitor.report("Calibrating", 0, images);
  parallel_for(std::ssize(inputs_), threads, [&](Index batch) {
    const auto chosen =
        std::span(all).subspan(batch * batch_size, std::min(batch_size, images - batch * batch_size));
    if (!inputs_[batch].tensors)
      inputs_[batch] = subject.prepare(chosen, 0, divide_up(threads, static_cast<int>(inputs_.size())));
    results[batch] = subject.model->run({.from = inputs_[batch],
                                         .images = {0, static_cast<int>(chosen.size())},
                                         .tasks = tasks,
                                         .monitor = monitor});
    monitor.report("Calibrating", done += std::ssize(chosen), images);
  });
  return results;
}

// All layers run in the format, so that a layer's floors do not depend on what was asked of the others.
void Calibrator::measure(const Subject& subject, NumberFormat rounding, const std::set<Key>& keys,
                         int threads, const Monitor& monitor) {
  const bool integer = rounding.kind == NumberFormat::Kind::int8;
  std::vector<LayerTask> tasks;
  auto key = keys.begin();
  for (int layer = 0; layer < std::ssize(subject.info().layers); ++layer) {
    LayerTask task{.layer = layer, .faults = {.format = rounding}, .moments = in_fp32_.empty() || integer};
    if (integer) {
      const std::vector<float> weights = subject.model->largest_weights(layer);
      const Moments& plain = in_fp32_[layer];
      task.quantisation = weights.empty() ? quantise_activations(plain.weight, plain.input)
                                          : quantise_weight(weights, plain.input);
      task.faults.scales = task.quantisation.held_as();
    }
    tasks.push_back(task);
    task.moments = false;
    task.surveying = Surveying::round_off;
    for (; key != keys.end() && key->layer == layer; ++key) {
      task.protection.block = key->block;
      tasks.push_back(task);
    }
  }
  const std::vector<PassResult> results = run(subject, tasks, threads, monitor);

  std::vector<Moments> moments = in_fp32_;
  moments.resize(subject.info().layers.size());
  key = keys.begin();
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const LayerTask& task = tasks[index];
    Moments all;
    Peaks peaks;
    for (const PassResult& result : results) {
      all += result.moments[index];
      if (task.surveying != Surveying::none) peaks += result.surveys[index].peaks;
    }
    if (!std::isfinite(peaks.gemm_deviation) || !std::isfinite(all.squares)) {
      throw InputError(subject.data->name + ": makes the layer " +
                       in_quotes(subject.info().layers[task.layer].name) + " overflow in " +
                       text_of(rounding) + " even without faults. Check the images and the preprocessing.");
    }
    if (task.moments) moments[task.layer] = all;
    if (task.surveying == Surveying::none) continue;
    const Moments& own = moments[task.layer];
    known_[*key++] = {std::sqrt(std::max(0.0, own.squares / own.count - std::pow(own.sum / own.count, 2))),
                      peaks, own.lowest, own.highest, task.quantisation};
  }
  if (in_fp32_.empty()) in_fp32_ = std::move(moments);
}

}  // namespace abft
