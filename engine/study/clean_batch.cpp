#include "engine/study/clean_batch.h"

#include <algorithm>
#include <bit>

#include "engine/study/schedule.h"
#include "kernels/common/protect.h"

namespace abft {
namespace {

constexpr double kMostDrawsPerImage = 3;

bool meets_a_fault(const LayerTask& task, const GemmShape& shape, Index image, std::uint32_t trial) {
  LayerJob job{.batch = {{shape}, 1, image}, .faults = task.faults, .protection = task.protection};
  job.faults.trial = trial;
  for (int stream = 0; job.faults.any() && stream < shape.gemms * job.runs(); ++stream) {
    if (job.stream(stream % shape.gemms, stream / shape.gemms).count(job.exposure(), shape.gemms) > 0)
      return true;
  }
  return false;
}

}  // namespace

bool leaves_images_alone(std::span<const LayerTask> tasks, const ModelInfo& model) {
  for (const LayerTask& task : tasks) {
    // These act, or count, on clean images too.
    if (task.protection.range.enabled || task.faults.model.faulty_checks || task.surveying != Surveying::none)
      return false;
  }
  // A GPU would run the images all the same, and take more launches for the gaps.
  return model.device == Device::cpu && draws_per_image(tasks, model) < kMostDrawsPerImage &&
         model.batch <= Idle::kMostSlots;
}

CleanBatch::CleanBatch(const PassResult& surveyed) : logits(surveyed.logits) {
  for (const Survey& survey : surveyed.surveys) peaks.push_back(survey.peaks);
}

std::uint64_t CleanBatch::images_left_alone(const Pass& pass, const ModelInfo& model) const {
  for (const LayerTask& task : pass.tasks) {
    const Peaks& largest = peaks[task.layer];
    if (task.protection.checksums && (is_poisoned(task.protection, largest.x_sum, largest.w_sum) ||
                                      exceeds(largest.gemm_deviation, task.protection.gemm_threshold)))
      return 0;
  }
  std::uint64_t alone = 0;
  for (int slot = pass.images.begin; slot < pass.images.end; ++slot) {
    const auto hit = [&](const LayerTask& task) {
      return meets_a_fault(task, model.layers[task.layer].shape, pass.first_image + slot, pass.trial);
    };
    if (std::ranges::none_of(pass.tasks, hit)) alone |= Count{1} << slot;
  }
  return alone;
}

void CleanBatch::fill_in(PassResult& result, const Pass& pass, const ModelInfo& model) const {
  const Index classes = model.classes.count;
  for (int slot = pass.images.begin; slot < pass.images.end; ++slot) {
    const Index row = (slot - pass.images.begin) * classes;
    if ((pass.idle >> slot & 1) != 0) std::copy_n(&logits[row], classes, &result.logits[row]);
  }
  for (const LayerTask& task : pass.tasks) {
    const Count gemms = Count{1} * std::popcount(pass.idle) * model.layers[task.layer].shape.gemms;
    result.tallies[task.layer] +=
        {.checked = task.protection.checksums ? gemms : 0, .voted = task.protection.vote ? gemms : 0};
  }
}

}  // namespace abft
