#include "engine/run/clean_batch.h"

#include <algorithm>
#include <bit>

#include "engine/run/schedule.h"
#include "kernels/common/guard.h"

namespace abft {
namespace {

constexpr double kMostDrawsPerSample = 3;

bool meets_a_fault(const LayerAction& action, const GemmShape& shape, Index sample, std::uint32_t trial) {
  LayerJob job{.batch = {{shape}, 1, sample}, .faults = action.faults, .protection = action.protection};
  job.faults.trial = trial;
  for (int stream = 0; job.faults.any() && stream < shape.gemms * job.runs(); ++stream) {
    if (job.stream(stream % shape.gemms, stream / shape.gemms).count(job.exposure(), shape.gemms) > 0)
      return true;
  }
  return false;
}

}  // namespace

bool leaves_samples_alone(std::span<const LayerAction> actions, const ModelInfo& model) {
  for (const LayerAction& action : actions) {
    if (!action.faults.model.site.allows_skipping_samples || action.faults.broken.any()) return false;
    // These act, or count, on clean samples too.
    if (action.protection.range.enabled || action.faults.model.faulty_checks ||
        action.surveying != Surveying::none)
      return false;
  }
  // A GPU would run the samples all the same, and take more launches for the gaps.
  return model.device == Device::cpu && draws_per_sample(actions, model) < kMostDrawsPerSample &&
         model.batch <= Idle::kMostSlots;
}

CleanBatch::CleanBatch(const PassResult& surveyed)
    : answers(surveyed.answers), logits(surveyed.logits), expectation(surveyed.expectation) {
  for (const Survey& survey : surveyed.surveys) peaks.push_back(survey.peaks);
}

std::uint64_t CleanBatch::samples_left_alone(const Pass& pass, const ModelInfo& model, int length) const {
  for (const LayerAction& action : pass.actions) {
    const Peaks& largest = peaks[action.layer];
    if (action.protection.checksums && (is_poisoned(action.protection, largest.x_sum, largest.w_sum) ||
                                        exceeds(largest.gemm_deviation, action.protection.gemm_threshold)))
      return 0;
  }
  std::uint64_t alone = 0;
  for (int slot = pass.samples.begin; slot < pass.samples.end; ++slot) {
    const auto hit = [&](const LayerAction& action) {
      return meets_a_fault(action, model.layers[action.layer].shape_for(length), pass.first_sample + slot,
                           pass.trial);
    };
    if (std::ranges::none_of(pass.actions, hit)) alone |= Count{1} << slot;
  }
  return alone;
}

void CleanBatch::fill_in(PassResult& result, const Pass& pass, const ModelInfo& model) const {
  const auto copy_idle_rows = [&](const auto& from, auto& to) {
    const Index size = std::ssize(from) / pass.samples.size();
    for (int slot = pass.samples.begin; slot < pass.samples.end; ++slot) {
      const Index row = (slot - pass.samples.begin) * size;
      if ((pass.idle >> slot & 1) != 0) std::copy_n(from.begin() + row, size, to.begin() + row);
    }
  };
  copy_idle_rows(answers, result.answers);
  copy_idle_rows(logits, result.logits);
  for (const LayerAction& action : pass.actions) {
    const Count gemms = Count{1} * std::popcount(pass.idle) * model.layers[action.layer].shape.gemms;
    result.tallies[action.layer] += tally_without_alarms(action.protection, gemms);
  }
}

}  // namespace abft
