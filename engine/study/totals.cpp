#include "engine/study/totals.h"

#include <algorithm>
#include <cmath>

namespace abft {

std::vector<int> predictions_of(std::span<const float> logits, int classes) {
  std::vector<int> predictions;
  for (std::size_t start = 0; start < logits.size(); start += classes) {
    const std::span<const float> row = logits.subspan(start, classes);
    const bool finite = std::ranges::all_of(row, [](float logit) { return std::isfinite(logit); });
    predictions.push_back(finite ? static_cast<int>(std::ranges::max_element(row) - row.begin())
                                 : kNoPrediction);
  }
  return predictions;
}

void Totals::add(Index batch, int trial, PassResult pass) {
  if (sums.met_margin) return;
  sums.launches_per_layer = std::max(sums.launches_per_layer, pass.launches_per_layer);
  Pending& pending = pending_[batch];
  pending.predictions[trial] = predictions_of(pass.logits, model_.classes.count);
  pending.in_fp32 = predictions_of(pass.fp32_logits, model_.classes.count);
  add_each(pending.tallies, pass.tallies);
  add_each(pending.surveys, pass.surveys);
  if (keep_logits_ && trial == 0) pending.logits = std::move(pass.logits);
}

bool Totals::has(Index batch, int trial) const {
  return sums.met_margin || batch < batches_ || trial >= trials_ ||
         (pending_.contains(batch) && pending_.at(batch).predictions.contains(trial));
}

void Totals::settle(Reference& reference, bool is_clean) {
  while (pending_.contains(batches_) && std::ssize(pending_[batches_].predictions) == trials_) {
    const std::vector<int>& first = pending_[batches_].predictions[0];
    if (is_clean) {
      const std::vector<int>& in_fp32 =
          pending_[batches_].in_fp32.empty() ? first : pending_[batches_].in_fp32;
      reference.clean.insert(reference.clean.end(), first.begin(), first.end());
      reference.in_fp32.insert(reference.in_fp32.end(), in_fp32.begin(), in_fp32.end());
    }
    if (sums.images() >= std::ssize(reference.clean)) return;
    take_in(pending_[batches_], reference);
    pending_.erase(batches_++);
    sums.met_margin = std::max(proportion(sums.right, trials_).reach(),
                               proportion(sums.changed, trials_).reach()) <= margin_;
    if (sums.met_margin) pending_.clear();
  }
}

void Totals::resume(const Sums& earlier, Index batches) {
  sums = earlier;
  batches_ = batches;
}

void Totals::note(const Mistake& mistake) {
  if (mistakes_by_cause_[mistake.is_caused_by_faults()]++ < Mistake::kMostKept) mistakes_.push_back(mistake);
}

void Totals::take_in(const Pending& batch, const Reference& reference) {
  const Index images = std::ssize(batch.predictions.at(0));
  for (Index slot = 0; slot < images; ++slot) {
    const Index image = sums.images();
    const int clean = reference.clean[image];
    Index right = 0;
    Index changed = 0;
    for (const auto& [trial, predictions] : batch.predictions) {
      right += reference.is_right(image, predictions[slot]) ? 1 : 0;
      changed += predictions[slot] != clean ? 1 : 0;
      if (!batch.surveys.empty() && !reference.is_right(image, predictions[slot]))
        note({reference.first_image + image, trial, reference.truth(image), clean, predictions[slot]});
    }
    const Index clean_right = reference.is_right(image, clean) ? 1 : 0;
    sums.right.add(right);
    sums.clean_right.add(clean_right);
    sums.fp32_right.add(reference.is_right(image, reference.in_fp32[image]) ? 1 : 0);
    sums.lost.add(clean_right * trials_ - right);
    sums.changed.add(changed);
  }
  Cost cost;
  for (std::size_t layer = 0; layer < batch.tallies.size(); ++layer)
    cost += cost_of(batch.tallies[layer], model_.layers[layer].shape, images * trials_);
  sums.overhead.add(static_cast<Ratio::Wide>(cost.extra().total()),
                    static_cast<Ratio::Wide>(cost.gemm_operations));
  add_each(sums.tallies, batch.tallies);
  add_each(surveys_, batch.surveys);
  logits_.insert(logits_.end(), batch.logits.begin(), batch.logits.end());
}

Result Totals::result(const Config& config) const {
  Result result = sums.result(config, model_, trials_);
  result.surveys = surveys_;
  result.mistakes = mistakes_;
  return result;
}

}  // namespace abft
