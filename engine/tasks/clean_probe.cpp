#include "engine/tasks/clean_probe.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/workers.h"

namespace abft {

CleanProbe::CleanProbe(const Model& model, const Dataset& data, int threads, Monitor monitor,
                       std::function<Image(Image)> alter)
    : model_(model),
      data_(data),
      threads_(threads > 0 ? threads : available_threads()),
      monitor_(std::move(monitor)),
      alter_(std::move(alter)) {}

CleanProbe CleanProbe::altered(std::function<Image(Image)> alter) const {
  return {model_, data_, threads_, monitor_, std::move(alter)};
}

std::vector<int> CleanProbe::predict(const std::vector<Index>& images) {
  std::vector<Index> fresh;
  for (const Index image : images) {
    if (known_.emplace(image, kUnreadable).second) fresh.push_back(image);
  }
  const ModelInfo& info = model_.info();
  monitor_.report("Checking the labels");
  parallel_for((std::ssize(fresh) + info.batch - 1) / info.batch, threads_, [&](Index batch) {
    monitor_.check();
    std::vector<Image> loaded;
    std::vector<Index> readable;
    for (Index next = batch * info.batch; next < std::min((batch + 1) * info.batch, std::ssize(fresh));
         ++next) {
      try {
        Image image = data_.load(fresh[next], info.input.channels);
        loaded.push_back(alter_ ? alter_(std::move(image)) : std::move(image));
        readable.push_back(fresh[next]);
      } catch (const InputError&) {
        continue;
      }
    }
    if (loaded.empty()) return;
    const Span slots{0, static_cast<int>(loaded.size())};
    const Activations input = model_.prepare(slots, [&](int slot) { return std::move(loaded[slot]); }, 1);
    const std::vector<float> logits = model_.run({.from = input, .samples = slots}).logits;
    for (auto row = logits.begin(); const Index image : readable) {
      known_.at(image) = class_of({row, row + info.outputs}, info);
      row += info.outputs;
    }
  });
  std::vector<int> predictions(images.size());
  std::ranges::transform(images, predictions.begin(), [&](Index image) { return known_.at(image); });
  return predictions;
}

int CleanProbe::affordable(int least, int most) const {
  constexpr double kMultiplyAdds = 1.5e10;
  return static_cast<int>(std::clamp<double>(kMultiplyAdds / model_.info().multiply_adds(), least, most));
}

std::vector<Index> spread_indices(Index count, Index at_most) {
  Index stride = std::llround(static_cast<double>(count) / std::numbers::phi);
  while (count > 0 && std::gcd(stride, count) != 1) ++stride;
  std::vector<Index> indices(std::min(count, at_most));
  for (Index step = 0; Index& index : indices) index = step++ * stride % count;
  return indices;
}

}  // namespace abft
