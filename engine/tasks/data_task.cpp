#include "engine/tasks/data_task.h"

#include <fmt/format.h>

#include "engine/common/error.h"

namespace abft {

std::string DataTask::preparation() const {
  if (const std::optional<TextInput>& text = model_->info().text)
    return fmt::format("{} tokens", text->context);
  const Preprocessing& steps = model_->info().preprocessing;
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", fmt::join(steps.size.list(), ","),
                     fmt::join(steps.mean, ","), fmt::join(steps.deviation, ","), steps.white, steps.bicubic,
                     static_cast<int>(steps.resizing.value_or(Resizing::keep_aspect)), steps.crop.value_or(0),
                     fmt::join(steps.resized, ","), steps.follows_transformers, steps.whole_at_input_size);
}

Activations DataTask::prepare(std::span<const Index> samples, int first_slot, int threads) const {
  const auto load = [&](int slot) {
    return data_->load(samples[slot - first_slot], model_->info().input.channels);
  };
  return within(data_->name, [&] {
    return model_->prepare({first_slot, first_slot + static_cast<int>(samples.size())}, load, threads);
  });
}

}  // namespace abft
