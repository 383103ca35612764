#include "engine/numerics/exhaustive.h"

#include <algorithm>
#include <atomic>

#include "engine/common/workers.h"

namespace abft::numerics {
namespace {

constexpr Count kStretch = 1 << 21;
constexpr Count kAtATime = 1 << 16;
constexpr double kScreenUlps = 1e-5;  // A double's error of some ulps, in a float's, many times over.

// Whether the screen's own error could change the verdict.
bool is_too_close(const Operator& op, Allowance allowance, const Sample& sample) {
  if (0.5 - std::abs(sample.truth.rest) > kScreenUlps) return false;
  Truth other = sample.truth;
  other.rounded += std::copysign(other.ulp, other.rest);
  return judge(op, allowance, other, sample.result) != sample.verdict;
}

Trial test_stretch(const Operator& op, const Implementation& implementation, Count first, Count end) {
  Trial trial;
  std::vector<double> inputs;
  std::vector<double> results(kAtATime);
  std::vector<double> screens(kAtATime);
  Sample worst;
  double worst_ulps = -1;
  for (Count next = first; next < end;) {
    for (inputs.clear(); next < end && inputs.size() < kAtATime; ++next) {
      if (const double x = bits_as<float>(static_cast<std::uint32_t>(next)); op.domain.contains(x))
        inputs.push_back(x);
    }
    if (inputs.empty()) break;
    implementation.evaluate(inputs, std::span(results).first(inputs.size()));
    op.screen(inputs, std::span(screens).first(inputs.size()));
    // A screen of 0 may have underflowed itself. MPFR says which, once for each run of them.
    std::optional<bool> zero_is_exact;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const double x = inputs[index];
      const Allowance allowance = implementation.bound.at(x);
      Sample sample{x, results[index], screened_truth(screens[index], op.grid)};
      if (!sample.truth.is_zero) zero_is_exact.reset();
      if (sample.truth.is_zero && !zero_is_exact) zero_is_exact = op.truth(x, op.grid).is_zero;
      sample.truth.is_zero = zero_is_exact.value_or(false);
      sample.verdict = judge(op, allowance, sample.truth, sample.result);
      if (is_too_close(op, allowance, sample) || std::isnan(screens[index])) {
        sample.truth = op.truth(x, op.grid);
        sample.verdict = judge(op, allowance, sample.truth, sample.result);
      }
      if (sample.verdict.kind != Kind::none) note(trial.findings, {sample, 1});
      if (const double ulps = sample.ulps(); ulps > worst_ulps && std::isfinite(ulps))
        std::tie(worst, worst_ulps) = std::pair(sample, ulps);
    }
    trial.inputs += inputs.size();
  }
  if (worst_ulps >= 0) trial.samples.push_back(sample_at(op, implementation, worst.input));
  return trial;
}

}  // namespace

void note(std::vector<Finding>& findings, const Finding& more) {
  const Verdict verdict = more.example.verdict;
  const auto known =
      std::ranges::find(findings, verdict, [](const Finding& finding) { return finding.example.verdict; });
  if (known == findings.end()) return findings.push_back(more);
  known->inputs += more.inputs;
  if (!verdict.documented && more.example.ulps() > known->example.ulps()) known->example = more.example;
}

Trial test_exhaustively(const Operator& op, const Implementation& implementation, int threads,
                        const Monitor& monitor, Count first, Count end) {
  std::vector<Trial> parts(divide_up(end - first, kStretch));
  std::atomic<Count> done = 0;
  parallel_for(std::ssize(parts), threads, [&](Index part) {
    parts[part] = test_stretch(op, implementation, first + part * kStretch,
                               std::min(first + (part + 1) * kStretch, end));
    monitor.report(op.name + " in " + implementation.backend, ++done, parts.size());
  });
  Trial whole;
  for (const Trial& part : parts) {
    whole.inputs += part.inputs;
    std::ranges::copy(part.samples, std::back_inserter(whole.samples));
    for (const Finding& finding : part.findings) note(whole.findings, finding);
  }
  for (Finding& finding : whole.findings) finding.example.truth = op.truth(finding.example.input, op.grid);
  return whole;
}

}  // namespace abft::numerics
