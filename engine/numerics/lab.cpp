#include "engine/numerics/lab.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/numerics/exhaustive.h"
#include "engine/numerics/mutators.h"

namespace abft::numerics {
namespace {

constexpr double kClearlySlower = 1.5;

std::optional<double> start_for(const Operator& op, const LabJob& job) {
  const double wanted = job.start.value_or(op.start());
  const double start = op.in_double ? wanted : static_cast<float>(wanted);
  return op.domain.contains(start) ? std::optional(start) : std::nullopt;
}

// Bisects between the finding and the nearest input that is known to be free of it.
std::optional<double> onset_of(const Operator& op, const Implementation& implementation, const Trial& trial,
                               const Sample& example) {
  const auto rank = [&](double x) { return rank_of(x, op.in_double); };
  std::int64_t bad = rank(example.input);
  std::vector<Sample> sound = trial.samples;
  sound.push_back(sample_at(op, implementation, op.start()));
  std::erase_if(sound, [&](const Sample& sample) { return sample.verdict == example.verdict; });
  if (sound.empty()) return std::nullopt;
  std::int64_t good = rank(std::ranges::min(sound, {}, [&](const Sample& sample) {
                             return std::abs(static_cast<long double>(rank(sample.input)) - bad);
                           }).input);
  for (std::int64_t middle = std::midpoint(good, bad); middle != good; middle = std::midpoint(good, bad)) {
    const double x = at_rank(middle, op.in_double);
    (op.domain.contains(x) && sample_at(op, implementation, x).verdict == example.verdict ? bad : good) =
        middle;
  }
  return at_rank(bad, op.in_double);
}

std::vector<Trial> test_by_mutation(const Operator& op, const LabJob& job) {
  std::vector<double> inputs;
  for (int run = 0; run < job.runs; ++run) {
    const std::string key = fmt::format("{} {} {}", job.seed, run, op.name);
    std::seed_seq seed(key.begin(), key.end());
    std::mt19937_64 random(seed);
    std::ranges::copy(
        mutated_inputs(op.domain, op.in_double, start_for(op, job).value_or(op.start()), job.inputs, random),
        std::back_inserter(inputs));
  }
  std::vector<Trial> trials(op.implementations.size());
  std::vector<Truth> truths;
  std::ranges::transform(inputs, std::back_inserter(truths), [&](double x) { return op.truth(x, op.grid); });
  std::vector<double> results(inputs.size());
  for (std::size_t which = 0; which < trials.size(); ++which) {
    const Implementation& implementation = op.implementations[which];
    Trial& trial = trials[which];
    implementation.evaluate(inputs, results);
    trial.inputs = inputs.size();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Verdict verdict =
          judge(op, implementation.bound.at(inputs[index]), truths[index], results[index]);
      const Sample sample = trial.samples.emplace_back(inputs[index], results[index], truths[index], verdict);
      if (verdict.kind != Kind::none) note(trial.findings, {sample, 1});
      const Sample& first = trials.front().samples[index];
      if (sample.result == first.result || (std::isnan(sample.result) && std::isnan(first.result))) continue;
      ++trial.differing;
      trial.closer += sample.ulps() < first.ulps() ? 1 : 0;
    }
  }
  return trials;
}

// The best of three, on ordinary inputs, and with a GPU's copies.
double seconds_each(const Operator& op, const Implementation& implementation) {
  constexpr int kInputs = 1 << 14;
  std::vector<double> inputs;
  while (inputs.size() < kInputs)
    inputs.push_back(op.start() * (1 + static_cast<double>(inputs.size()) / (8 * kInputs)));
  std::vector<double> results(kInputs);
  double best = INFINITY;
  for (int round = 0; round < 3; ++round) {
    const Stopwatch watch;
    implementation.evaluate(inputs, results);
    best = std::min(best, watch.seconds() / kInputs);
  }
  return best;
}

std::vector<std::string> advisories_of(const LabReport& report) {
  std::vector<std::string> found;
  for (const Trial& trial : report.trials) {
    const std::string& name = report.operators[trial.op].name;
    const Implementation& own = report.implementation_in(trial);
    for (const Trial& other : report.trials) {
      const double ratio = trial.seconds_each / other.seconds_each;
      if (ratio < kClearlySlower) continue;
      const Implementation& theirs = report.implementation_in(other);
      if (report.operators[other.op].name + 'f' == name && report.operators[other.op].in_double &&
          !report.operators[trial.op].in_double && theirs.backend == own.backend)
        found.push_back(
            fmt::format("{} in {} is {:.1f}× slower in float than in double.", name, own.backend, ratio));
      if (other.op == trial.op && other.implementation == 0 && own.on_gpu && !theirs.on_gpu)
        found.push_back(fmt::format("{} in {} is {:.1f}× slower than in {} on the CPU.", name, own.backend,
                                    ratio, theirs.backend));
    }
  }
  return found;
}

std::vector<Operator> operators_for(const LabJob& job, bool with_gpu) {
  std::vector<Operator> all = all_operators(with_gpu);
  if (job.operators.empty() && job.exhaustive)
    throw InputError("Each exhaustive test takes minutes, so name the operators, such as expf.");
  if (job.operators.empty()) return all;
  std::vector<Operator> chosen;
  for (const std::string& name : job.operators) {
    const auto found = std::ranges::find(all, lower_case(trim(name)), &Operator::name);
    if (found == all.end())
      throw InputError(in_quotes(name) +
                       " is not an operator. Give names as in C, such as coshf, erfc or __float2int_rd.");
    if (found->implementations.empty())
      throw InputError(found->name + " runs only on a GPU, and there is none. Choose another operator.");
    if (job.exhaustive && (found->in_double || !found->screen))
      throw InputError(
          found->name +
          " cannot be tested exhaustively: that takes a float operator with a double version on the CPU.");
    if (!start_for(*found, job))
      throw InputError("The start value is a special case of " + found->name +
                       ", or outside its domain. Give another.");
    if (std::ranges::count(chosen, found->name, &Operator::name) == 0) chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace

double parse_start(std::string_view text) {
  const double start = to_number(text).value_or(0);
  if (!Domain().contains(start))
    throw InputError(in_quotes(text) +
                     " is not a start value. Give a finite number other than 0, such as 1.5e3.");
  return start;
}

double Trial::largest_ulps() const {
  double largest = 0;
  for (const Sample& sample : samples) {
    if (std::isfinite(sample.ulps()) && !sample.verdict.documented)
      largest = std::max(largest, sample.ulps());
  }
  return largest;
}

Sample sample_at(const Operator& op, const Implementation& implementation, double input) {
  Sample sample{input, 0, op.truth(input, op.grid)};
  implementation.evaluate({&input, 1}, {&sample.result, 1});
  sample.verdict = judge(op, implementation.bound.at(input), sample.truth, sample.result);
  return sample;
}

std::vector<Trial> test_operator(const Operator& op, const LabJob& job, const Monitor& monitor) {
  std::vector<Trial> trials =
      job.exhaustive || op.implementations.empty() ? std::vector<Trial>() : test_by_mutation(op, job);
  for (std::size_t which = 0; which < op.implementations.size(); ++which) {
    const Implementation& implementation = op.implementations[which];
    if (job.exhaustive) trials.push_back(test_exhaustively(op, implementation, job.threads, monitor));
    Trial& trial = trials[which];
    trial.implementation = which;
    for (Finding& finding : trial.findings)
      finding.onset = onset_of(op, implementation, trial, finding.example);
    std::ranges::sort(trial.findings, {}, [](const Finding& finding) { return finding.example.verdict; });
  }
  return trials;
}

LabReport run_lab(const LabJob& job, const Monitor& monitor) {
  const bool with_gpu = choose_device(job.device, finds_gpu_for_kernels).device == Device::cuda;
  LabReport report{operators_for(job, with_gpu)};
  std::vector<std::vector<Trial>> by_operator(report.operators.size());
  std::atomic<Count> done = 0;
  parallel_for(std::ssize(by_operator), job.exhaustive ? 1 : job.threads, [&](Index op) {
    by_operator[op] = test_operator(report.operators[op], job, monitor);
    monitor.report("Testing operators", ++done, by_operator.size());
  });
  for (std::size_t op = 0; op < by_operator.size(); ++op) {
    for (Trial& trial : by_operator[op]) {
      trial.op = op;
      trial.seconds_each = seconds_each(report.operators[op], report.implementation_in(trial));
      report.trials.push_back(std::move(trial));
    }
  }
  report.advisories = advisories_of(report);
  if (job.operators.empty())
    report.kernels = check_kernels(job.inputs * job.runs, job.seed, job.device, monitor);
  return report;
}

}  // namespace abft::numerics
