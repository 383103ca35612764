#include "engine/run/run_info.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/measures/figure_text.h"
#include "engine/model/token_summary.h"

namespace abft {

std::vector<std::string> RunInfo::notes_on(const Result& result) const {
  std::vector<std::string> notes = known;
  if (result.met_margin) {
    notes.push_back(fmt::format("The run stopped after {} {}, within the margin of {}.",
                                grouped_text(result.samples), task->samples, percent_text(selection.margin)));
  } else if (selection.margin > 0 && result.samples == selection.samples && !result.layers.empty()) {
    notes.push_back(fmt::format("The {} ran out before the margin of {} was reached.", task->samples,
                                percent_text(selection.margin)));
  }
  const auto hides_faults = [&](const Layer& layer) {
    const EffectiveSettings settings = effective(result.config.settings_of(layer.name), layer.shape);
    return settings.ber > 0 && settings.checksums && !settings.faults.site.is_seen_by_checksums;
  };
  if (std::ranges::any_of(model.layers, hides_faults))
    notes.emplace_back(
        "Checksums cannot see a fault in the inputs: they are taken from the same faulty values.");
  const double clean = result.measures[Role::clean_quality].value;
  const double in_fp32 = result.measures[Role::fp32_quality].value;
  if (result.measures.format_changes_quality()) {
    notes.push_back(fmt::format(
        "Without faults, the number format gives {} against {} in fp32. The drop counts from the first.",
        quality_text(*task, clean), quality_text(*task, in_fp32)));
  }
  if (const Estimate* rate = result.measures.named("non_finite_rate"); rate && rate->value > 0) {
    notes.push_back(fmt::format(
        "At {} of the positions the logits are not finite. Each counts with the worst loss, {} nats, so the "
        "perplexity is only a lower bound.",
        rate_text(rate->value), TokenSummary::kWorstLoss));
  }
  std::ranges::move(
      task->notes_on(model, labelled, result.samples,
                     task->has_perplexity() ? std::fmin(clean, in_fp32) : std::fmax(clean, in_fp32)),
      std::back_inserter(notes));
  return notes;
}

}  // namespace abft
