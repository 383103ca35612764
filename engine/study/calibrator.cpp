#include "engine/study/calibrator.h"

#include <atomic>
#include <cmath>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/config/values.h"

namespace abft {

void Calibrator::ensure(const Subject& subject, const std::set<Key>& keys, int threads,
                        const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  std::map<NumberFormat, std::set<Key>> missing;
  for (const Key& key : keys) {
    if (!known_.contains(key)) missing[key.rounding].insert(key);
  }
  // fp32 comes first. It gives σ, the range and int8's scales, so those are the same in every format.
  if (!missing.empty() && in_fp32_.empty()) missing.try_emplace({});
  for (const auto& [rounding, its_keys] : missing) measure(subject, rounding, its_keys, threads, monitor);
}

std::vector<PassResult> Calibrator::run(const Subject& subject, std::span<const LayerTask> tasks, int threads,
                                        const Monitor& monitor) {
  const Index images = std::min(kImages, subject.data->size);
  const Index batch_size = subject.info().batch;
  inputs_.resize(divide_up(images, batch_size));
  std::vector<PassResult> results(inputs_.size());
  std::atomic<Index> done = 0;
  monitor.report("Calibrating", 0, images);
  parallel_for(std::ssize(inputs_), threads, [&](Index batch) {
    std::vector<Index> chosen;
    for (Index place = batch * batch_size; place < std::min(images, (batch + 1) * batch_size); ++place) {
      chosen.push_back(place * subject.data->size / images);
    }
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
  const bool first = in_fp32_.empty();
  std::vector<LayerTask> tasks;
  auto key = keys.begin();
  for (int layer = 0; layer < std::ssize(subject.info().layers); ++layer) {
    const FaultSettings clean{.format = rounding, .scales = first ? Scales() : in_fp32_[layer].scales};
    tasks.push_back({.layer = layer, .faults = clean, .moments = first});
    for (; key != keys.end() && key->layer == layer; ++key)
      tasks.push_back({.layer = layer,
                       .faults = clean,
                       .protection = {.block = key->block},
                       .surveying = Surveying::round_off});
  }
  const std::vector<PassResult> results = run(subject, tasks, threads, monitor);

  std::vector<Calibration> basics = in_fp32_;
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
    if (task.moments) {
      basics.push_back(
          {.sigma = std::sqrt(std::max(0.0, all.squares / all.count - std::pow(all.sum / all.count, 2))),
           .lowest = all.lowest,
           .highest = all.highest,
           .scales = {scale_for(all.largest_weight), scale_for(all.largest_input)}});
    }
    if (task.surveying != Surveying::none) (known_[*key++] = basics[task.layer]).peaks = peaks;
  }
  in_fp32_ = std::move(basics);
}

}  // namespace abft
