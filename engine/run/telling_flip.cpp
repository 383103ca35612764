#include "engine/run/telling_flip.h"

namespace abft {
namespace {

constexpr Index kSamplesTried = 16;

// They make a value from 2 on larger, but not so large that the logits overflow.
constexpr std::array kBits{26, 27, 28};

// Runs one sample, and flips the bit of the layer's largest output. Then `protection` acts, if there is one.
int answer_with(const Subject& subject, TellingFlip& flip, const LayerAction* protection,
                const Monitor& monitor) {
  std::ptrdiff_t place = 0;
  std::vector<LayerAction> actions{{.layer = flip.layer}};
  actions.back().output_hook = [&](const HostOutput& y) {
    place = std::ranges::max_element(y.values) - y.values.begin();
    flip.value = y.values[place];
    if (flip.bit > 0) y.values[place] = flip.flipped();
  };
  if (protection)
    actions.emplace_back(*protection).output_hook = [&](const HostOutput& y) {
      flip.repaired = y.values[place];
    };
  const auto slot = static_cast<int>(flip.sample % subject.info().batch);
  return subject.model
      ->run({.from = subject.prepare({&flip.sample, 1}, slot),
             .first_sample = flip.sample - slot,
             .samples = {slot, slot + 1},
             .actions = actions,
             .monitor = monitor,
             .reader = subject.task.get()})
      .answers.front();
}

}  // namespace

std::optional<TellingFlip> find_telling_flip(const Subject& subject, const Monitor& monitor) {
  if (!subject.task->has_close_calls()) return std::nullopt;  // The story is about a label.
  const Config config = with_models_formats({.defaults = {Method::block_approx, 0}}, subject.info());
  const std::vector<LayerAction> protections = actions_for(
      PointKey::of(config, subject.info(), false), subject, EvaluatorOptions().threads_on_host(), monitor);
  const auto layers = static_cast<int>(protections.size());
  for (Index sample = 0; sample < std::min(kSamplesTried, subject.task->samples()); ++sample) {
    TellingFlip flip{sample};
    flip.clean = answer_with(subject, flip, nullptr, monitor);
    const std::span clean(&flip.clean, 1);
    if (subject.task->truth(sample, {clean, clean, clean}) != flip.clean) continue;
    for (const int layer : {layers / 2, layers / 4, layers - 1}) {
      for (const int bit : kBits) {
        flip.layer = layer;
        flip.bit = bit;
        flip.faulty = answer_with(subject, flip, nullptr, monitor);
        if (flip.faulty >= 0 && flip.faulty != flip.clean &&
            answer_with(subject, flip, &protections[layer], monitor) == flip.clean)
          return flip;
      }
    }
  }
  return std::nullopt;
}

}  // namespace abft
