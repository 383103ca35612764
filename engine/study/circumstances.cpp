#include "engine/study/circumstances.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/text.h"

namespace abft {

std::vector<std::string> Circumstances::notes_on(const Result& result) const {
  std::vector<std::string> notes = known;
  if (result.met_margin) {
    notes.push_back(fmt::format("The run stopped after {} images, within the margin of {}.",
                                grouped_text(result.images), percent_text(selection.margin)));
  } else if (selection.margin > 0 && result.images == selection.images && !result.layers.empty()) {
    notes.push_back(fmt::format("The images ran out before the margin of {} was reached.",
                                percent_text(selection.margin)));
  }
  const auto hides_faults = [&](const Layer& layer) {
    const EffectiveSettings settings = effective(result.config.settings_of(layer.name), layer.shape);
    return settings.ber > 0 && settings.checksums && settings.faults.site == FaultSite::inputs;
  };
  if (std::ranges::any_of(model.layers, hides_faults))
    notes.emplace_back(
        "Checksums cannot see a fault in the inputs: they are taken from the same faulty values.");
  if (result.format_changes_accuracy()) {
    notes.push_back(fmt::format(
        "Without faults, the number format gives {} against {} in fp32. The drop counts from the first.",
        percent_text(result.clean_accuracy.value), percent_text(result.fp32_accuracy)));
  }
  const double best = std::max(result.clean_accuracy.value, result.fp32_accuracy);
  const double chance = 1.0 / model.classes.count;
  if (!labelled) {
    notes.emplace_back(
        "The data have no labels, so the clean predictions stand in: accuracy is agreement with the clean "
        "run in fp32.");
  } else if (result.images >= 16 && best < chance + std::min(0.1, 2 * chance + 0.02)) {
    notes.push_back(fmt::format(
        "Clean accuracy is {}, near chance ({}). The labels or the preprocessing are probably wrong.",
        percent_text(best, 1), percent_text(chance, 1)));
  }
  return notes;
}

}  // namespace abft
