#include "engine/model/graph/token_readout.h"

#include "engine/model/graph/cpu_operators.h"
#include "engine/model/token_summary.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

constexpr std::int64_t kLogitsInCache = 1 << 16;
constexpr std::int64_t kLogitsInLaunch = 1 << 25;
constexpr std::int64_t kStretch = 256;

// LibTorch finds a row's largest value with vectors, but its place one value at a time. So the search only
// goes through the stretch that has the largest.
at::Tensor top_tokens(const at::Tensor& rows) {
  const std::int64_t size = rows.size(1);
  if (size < kStretch) return rows.argmax(1);
  const at::Tensor peaks =
      at::cat({rows.unfold(1, kStretch, kStretch).amax(2), rows.slice(1, size - kStretch).amax(1, true)}, 1);
  const at::Tensor starts = (peaks.argmax(1, true) * kStretch).clamp_max(size - kStretch);
  return starts.squeeze(1) + rows.gather(1, starts + at::arange(kStretch, starts.options())).argmax(1);
}

}  // namespace

at::Tensor summarise_tokens(const at::Tensor& logits, const at::Tensor& tokens, const Expectation* expected,
                            Expectation* record) {
  const at::Tensor rows = logits.flatten(0, 1);
  const at::Tensor next = tokens.to(at::kLong).roll(-1, 1).view({-1, 1});
  const std::int64_t count = rows.size(0);
  if (record) record->probabilities = large_tensor(rows.sizes(), rows.options().dtype(at::kBFloat16));
  const Expectation* weights = record ? record : expected;
  const at::Tensor of_next = at::empty({count, 1}, rows.options());
  const at::Tensor lowest = at::empty({count}, rows.options());
  const at::Tensor cross_entropies = at::zeros({count}, rows.options());
  const std::int64_t step =
      std::max<std::int64_t>((rows.is_cpu() ? kLogitsInCache : kLogitsInLaunch) / rows.size(1), 1);
  for (std::int64_t first = 0; first < count; first += step) {
    const auto part = [&](const at::Tensor& all) { return all.slice(0, first, first + step); };
    const at::Tensor logs = log_softmax_of_rows(part(rows));
    part(of_next).copy_(logs.gather(1, part(next)));
    part(lowest).copy_(logs.amin(1));
    if (record) part(record->probabilities).copy_(part(rows).softmax(1));
    if (weights) part(cross_entropies).sub_(part(weights->probabilities).to(at::kFloat).mul_(logs).sum(1));
  }
  if (record) record->entropies = cross_entropies;
  const at::Tensor is_finite = lowest.isfinite();
  const auto bounded = [&](const at::Tensor& nats) {
    constexpr double kWorst = TokenSummary::kWorstLoss;
    return at::where(is_finite, nats, kWorst).nan_to_num(kWorst).clamp(-kWorst, kWorst);
  };
  const at::Tensor summaries = at::stack(
      {at::where(is_finite, top_tokens(rows), -1).to(at::kFloat), bounded(-of_next.squeeze(1)),
       expected && !record ? bounded(cross_entropies - expected->entropies) : at::zeros_like(lowest)},
      1);
  return summaries.unflatten(0, {logits.size(0), -1}).slice(1, 0, -1);
}

}  // namespace abft
