#include "engine/run/totals.h"

#include <algorithm>
#include <cmath>

namespace abft {

void Reference::add(std::vector<int> clean, std::vector<int> in_fp32) {
  const Index first = samples_;
  samples_ += std::ssize(clean) / size_;
  batches_[first] = {std::move(clean), std::move(in_fp32)};
}

Answers Reference::answers_at(Index place) const {
  const auto& [first, batch] = *std::prev(batches_.upper_bound(place));
  const auto row = [start = (place - first) * size_, this](std::span<const int> all) {
    return all.subspan(start, size_);
  };
  return {.clean = row(batch.clean), .in_fp32 = row(batch.in_fp32.empty() ? batch.clean : batch.in_fp32)};
}

void Reference::forget_before(Index place) {
  batches_.erase(batches_.begin(), batches_.lower_bound(place));
  samples_ = std::max(samples_, place);
}

void Totals::add(Index batch, int trial, PassResult pass) {
  if (sums.met_margin) return;
  sums.launches_per_layer = std::max(sums.launches_per_layer, pass.launches_per_layer);
  Pending& pending = pending_[batch];
  std::vector<bool>& flagged = pending.flagged[trial] =
      std::vector<bool>(pass.answers.size() / task_.answer_size());
  for (std::size_t place = 0; place < pass.unrepaired.size(); ++place) {
    if (pass.unrepaired[place] != 0) flagged[place % flagged.size()] = true;
  }
  pending.answers[trial] = std::move(pass.answers);
  pending.in_fp32 = std::move(pass.fp32_answers);
  add_each(pending.tallies, pass.tallies);
  add_each(pending.surveys, pass.surveys);
  if (trial == 0) pending.logits = std::move(pass.logits);
}

bool Totals::has(Index batch, int trial) const {
  return sums.met_margin || batch < batches_ || trial >= trials_ ||
         (pending_.contains(batch) && pending_.at(batch).answers.contains(trial));
}

void Totals::settle(Reference& reference, bool is_clean) {
  while (pending_.contains(batches_) && std::ssize(pending_[batches_].answers) == trials_) {
    if (is_clean) reference.add(pending_[batches_].answers[0], pending_[batches_].in_fp32);
    if (sums.samples() >= reference.samples()) return;
    take_in(pending_[batches_], reference);
    pending_.erase(batches_++);
    const auto reach = [&](Role role) {
      const Measure& measure = task_.info()[role];
      const Scores& scores = sums.scores[static_cast<std::size_t>(role)];
      const Estimate mean = mean_behind(measure, estimate_of(task_.info(), measure, scores, trials_));
      return mean.has_interval() ? mean.reach() : INFINITY;
    };
    sums.met_margin = std::max(reach(Role::quality), reach(Role::sdc_rate)) <= margin_;
    if (sums.met_margin) pending_.clear();
  }
}

void Totals::resume(const Sums& earlier, Index batches) {
  sums = earlier;
  batches_ = batches;
}

void Totals::note(const Prediction& mistake) {
  if (mistakes_by_cause_[mistake.is_caused_by_faults()]++ < Prediction::kMostKept)
    mistakes_.push_back(mistake);
}

// The trials of a sample count as one cluster, so their scores are summed before they are added.
void Totals::score(const Pending& batch, Index slot, const Reference& reference) {
  const Index size = task_.answer_size();
  const std::span<const Measure> measures = task_.info().measures;
  const Index place = sums.samples();
  const Index sample = reference.first_sample() + place;
  std::vector<Index> totals(measures.size());
  std::vector<Index> scores(measures.size());
  for (const auto& [trial, faulty] : batch.answers) {
    Answers answers = reference.answers_at(place);
    answers.faulty = std::span(faulty).subspan(slot * size, size);
    answers.is_flagged = batch.flagged.at(trial)[slot];
    task_.score(sample, answers, scores);
    for (std::size_t index = 0; index < measures.size(); ++index)
      totals[index] += measures[index].depends_on_faults || trial == 0 ? scores[index] : 0;
    const Prediction prediction{sample,
                                trial,
                                task_.truth(sample, answers),
                                task_.gist_of(answers.clean, answers.clean),
                                task_.gist_of(answers.faulty, answers.clean),
                                task_.changed_tokens(answers)};
    if (trial == 0 && first_predictions_.size() < Prediction::kFirstKept)
      first_predictions_.push_back(prediction);
    if (!batch.surveys.empty() && prediction.is_mistake()) note(prediction);
  }
  if (losses)
    losses->push_back(static_cast<float>(totals[static_cast<std::size_t>(Role::drop)]) /
                      static_cast<float>(trials_ * task_.info().steps_in_score));
  sums.scores.resize(measures.size());
  for (std::size_t index = 0; index < measures.size(); ++index) {
    if (has_expectation_ || !measures[index].needs_expectation) sums.scores[index].add(totals[index]);
  }
}

void Totals::take_in(const Pending& batch, const Reference& reference) {
  const Index samples = std::ssize(batch.answers.at(0)) / task_.answer_size();
  const int length = task_.length_of(reference.first_sample() + sums.samples());
  for (Index slot = 0; slot < samples; ++slot) score(batch, slot, reference);
  Cost cost;
  if (length > 0) sums.costs.resize(batch.tallies.size());
  for (std::size_t layer = 0; layer < batch.tallies.size(); ++layer) {
    const Cost own = cost_of(batch.tallies[layer], model_.layers[layer].shape_for(length), samples * trials_);
    cost += own;
    if (length > 0) sums.costs[layer] += own;
  }
  sums.overhead.add(static_cast<Ratio::Wide>(cost.extra().total()),
                    static_cast<Ratio::Wide>(cost.gemm_operations));
  add_each(sums.tallies, batch.tallies);
  add_each(surveys_, batch.surveys);
  logits_.insert(logits_.end(), batch.logits.begin(), batch.logits.end());
}

void Totals::add_details_to(Result& result) const {
  result.surveys = surveys_;
  result.mistakes = mistakes_;
}

}  // namespace abft
