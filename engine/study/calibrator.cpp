#include "engine/study/calibrator.h"

#include <atomic>
#include <cmath>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/study/workers.h"

namespace abft {

void Calibrator::ensure(const Subject& subject, std::set<Key> keys, int threads, const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(keys, [&](Key key) { return known_.contains(key); });
  if (keys.empty()) return;
  std::vector<LayerTask> tasks;
  for (const Key key : keys) {
    const bool first = !sigmas_.contains(key.layer) && (tasks.empty() || tasks.back().layer != key.layer);
    tasks.push_back(
        {.layer = key.layer, .protection = {.block = key.block}, .survey_lines_every = 1, .moments = first});
  }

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
    if (!inputs_[batch].tensors) inputs_[batch] = subject.prepare(chosen, 0);
    results[batch] = subject.model->run({.from = inputs_[batch],
                                         .images = {0, static_cast<int>(chosen.size())},
                                         .tasks = tasks,
                                         .monitor = monitor});
    monitor.report("Calibrating", done += std::ssize(chosen), images);
  });

  for (std::size_t index = 0; index < tasks.size(); ++index) {
    Moments all;
    Peaks peaks;
    for (const PassResult& result : results) {
      const Moments& part = result.moments[index];
      all = {all.count + part.count, all.sum + part.sum, all.squares + part.squares};
      peaks += result.surveys[index].peaks;
    }
    const int layer = tasks[index].layer;
    if (!std::isfinite(peaks.gemm_deviation)) {
      throw InputError(subject.data->name + ": makes the layer " +
                       in_quotes(subject.info().layers[layer].name) +
                       " overflow even without faults. Check the images and the preprocessing.");
    }
    if (tasks[index].moments)
      sigmas_[layer] = std::sqrt(std::max(0.0, all.squares / all.count - std::pow(all.sum / all.count, 2)));
    known_[{layer, tasks[index].protection.block}] = {sigmas_.at(layer), peaks};
  }
}

}  // namespace abft
