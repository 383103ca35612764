#include "engine/study/totals.h"

#include <algorithm>
#include <cmath>

namespace abft {
namespace {

template <class T>
void add_each(std::vector<T>& totals, const std::vector<T>& parts) {
  totals.resize(parts.size());
  for (std::size_t index = 0; index < parts.size(); ++index) totals[index] += parts[index];
}

}  // namespace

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
  if (met_margin_) return;
  Pending& pending = pending_[batch];
  pending.predictions[trial] = predictions_of(pass.logits, model_.classes.count);
  add_each(pending.tallies, pass.tallies);
  add_each(pending.surveys, pass.surveys);
  if (keep_logits_ && trial == 0) pending.logits = std::move(pass.logits);
}

bool Totals::has(Index batch, int trial) const {
  return met_margin_ || batch < batches_ || trial >= trials_ ||
         (pending_.contains(batch) && pending_.at(batch).predictions.contains(trial));
}

void Totals::settle(Reference& reference, bool is_clean) {
  while (pending_.contains(batches_) && std::ssize(pending_[batches_].predictions) == trials_) {
    const std::vector<int>& first = pending_[batches_].predictions[0];
    if (is_clean) reference.clean.insert(reference.clean.end(), first.begin(), first.end());
    if (images_ >= std::ssize(reference.clean)) return;
    take_in(pending_[batches_], reference);
    pending_.erase(batches_++);
    met_margin_ =
        std::max(proportion(right_, trials_).reach(), proportion(changed_, trials_).reach()) <= margin_;
    if (met_margin_) pending_.clear();
  }
}

Cost Totals::cost_of_layer(std::size_t layer, const Tally& tally, Index images) const {
  return cost_of(tally, model_.layers[layer].shape, images * trials_);
}

void Totals::note(const Mistake& mistake) {
  if (mistakes_by_cause_[mistake.is_caused_by_faults()]++ < Mistake::kMostKept) mistakes_.push_back(mistake);
}

void Totals::take_in(const Pending& batch, const Reference& reference) {
  const Index images = std::ssize(batch.predictions.at(0));
  for (Index slot = 0; slot < images; ++slot, ++images_) {
    const int clean = reference.clean[images_];
    double right = 0;
    double changed = 0;
    for (const auto& [trial, predictions] : batch.predictions) {
      right += reference.is_right(images_, predictions[slot]) ? 1 : 0;
      changed += predictions[slot] != clean ? 1 : 0;
      if (!batch.surveys.empty() && !reference.is_right(images_, predictions[slot]))
        note({reference.first_image + images_, trial, reference.truth(images_), clean, predictions[slot]});
    }
    const double clean_right = reference.is_right(images_, clean) ? 1 : 0;
    right_.add(right / trials_);
    clean_right_.add(clean_right);
    lost_.add(clean_right - right / trials_);
    changed_.add(changed / trials_);
  }
  Cost cost;
  for (std::size_t layer = 0; layer < batch.tallies.size(); ++layer)
    cost += cost_of_layer(layer, batch.tallies[layer], images);
  overhead_.add(cost.extra().total(), cost.gemm_operations);
  add_each(tallies_, batch.tallies);
  add_each(surveys_, batch.surveys);
  logits_.insert(logits_.end(), batch.logits.begin(), batch.logits.end());
}

Result Totals::result() const {
  if (images_ == 0) return {};
  Result result{.images = images_,
                .trials = trials_,
                .met_margin = met_margin_,
                .accuracy = proportion(right_, trials_),
                .clean_accuracy = proportion(clean_right_, 1),
                .drop = paired_difference(lost_),
                .sdc_rate = proportion(changed_, trials_),
                .overhead = overhead_.estimate(),
                .seconds = seconds,
                .surveys = surveys_,
                .mistakes = mistakes_};
  for (std::size_t layer = 0; layer < tallies_.size(); ++layer) {
    result.layers.push_back({tallies_[layer], cost_of_layer(layer, tallies_[layer], images_), {}});
    result.tally += tallies_[layer];
    result.cost += result.layers.back().cost;
  }
  return result;
}

}  // namespace abft
