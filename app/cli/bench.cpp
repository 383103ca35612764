#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "app/cli/commands.h"
#include "engine/common/error.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/study/workers.h"

namespace abft {
namespace {

constexpr int kRounds = 5;
constexpr double kMultiplyAddsPerPass = 1e11;

struct Contender {
  std::string name;
  std::string description;
  std::function<void()> pass;
  std::vector<double> seconds;

  double median() {
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }
};

// Whole batches, so that no contender is charged for padding.
std::vector<Activations> prepare_batches(const Subject& subject, Index images) {
  std::vector<Activations> inputs;
  std::vector<Index> indices(subject.info().batch);
  for (Index first = 0; first < images; first += std::ssize(indices)) {
    std::iota(indices.begin(), indices.end(), first);
    inputs.push_back(subject.prepare(indices, 0));
  }
  return inputs;
}

void validate(const std::vector<float>& found, const std::vector<float>& expected) {
  const auto [lowest, highest] = std::ranges::minmax(expected);
  const auto close = [range = highest - lowest](float a, float b) {
    return std::fabs(a - b) <= 1e-3 * range;
  };
  if (!std::ranges::equal(found, expected, close))
    throw std::runtime_error("the graph's logits differ from LibTorch's");
}

Index images_to_time(const Setup& setup, const Subject& subject) {
  const Index batch = subject.info().batch;
  const Index wanted = setup.selection.images.value_or(
      std::max<Index>(std::llround(kMultiplyAddsPerPass / subject.info().multiply_adds()), 8));
  if (subject.data->size < batch)
    throw InputError(
        fmt::format("{}: has too few images to time. Give at least {}.", subject.data->name, batch));
  return std::max(std::min(wanted, subject.data->size) / batch, Index{1}) * batch;
}

}  // namespace

void run_bench(const Invocation& invocation) {
  const Setup setup = invocation.options.setup();
  ProgressBar progress;
  const Monitor monitor = progress.monitor();
  const Subject subject = open_subject(setup, monitor);
  const Model& model = *subject.model;

  const Index images = images_to_time(setup, subject);
  Study study(subject, {.images = images}, {.threads = setup.threads});
  const std::vector<Activations> inputs = prepare_batches(subject, images);

  const auto clean = [&](const Activations& input) {
    return model.run({.from = input, .images = {0, model.info().batch}}).logits;
  };
  const auto over_batches = [&](const std::function<std::vector<float>(const Activations&)>& run) {
    validate(run(inputs.front()), model.run_baseline(inputs.front(), Baseline::eager));
    return [&, run] {
      parallel_for(std::ssize(inputs), study.threads(), [&](Index batch) { run(inputs[batch]); });
    };
  };
  const auto baseline = [&](Baseline kind) {
    return over_batches([&, kind](const Activations& input) { return model.run_baseline(input, kind); });
  };
  std::vector<Contender> contenders;
  if (model.info().device == Device::cpu) {
    contenders = {
        {"libtorch", "LibTorch, clean", baseline(Baseline::eager)},
        {"libtorch_channels_last", "LibTorch, clean, channels last", baseline(Baseline::channels_last)}};
  }
  contenders.push_back({"clean", "Our graph, clean", over_batches(clean)});
  Config config = setup.config;
  contenders.push_back(
      {"faulty",
       fmt::format("With faults at {} and {}", exact_text(config.highest_ber(model.info().layer_names())),
                   common_text(config, model.info(), Field::method)),
       [&] {
         ++config.seed;  // Or the study would answer from memory.
         study.evaluate(config);
       }});

  // The contenders take turns, so that a slow spell hits them all. Round 0 warms up and calibrates.
  for (int round = 0; round <= kRounds; ++round) {
    monitor.report("Timing", round, kRounds + 1);
    for (Contender& contender : contenders) {
      const Stopwatch watch;
      contender.pass();
      if (round > 0) contender.seconds.push_back(watch.seconds());
    }
  }
  progress.clear();

  OrderedJson json{{"images", images}, {"threads", study.threads()}, {"batch", model.info().batch}};
  std::vector<Row> rows{{"Pass", "Images/s", "Faulty pass against it"}};
  for (Contender& contender : contenders) {
    const double rate = static_cast<double>(images) / contender.median();
    const double ratio = contender.median() / contenders.back().median();
    json["passes"][contender.name] = {{"images_per_second", rate}, {"faulty_ratio", ratio}};
    rows.push_back({contender.description, fmt::format("{:.1f}", rate), percent_text(ratio, 0)});
  }
  if (invocation.json) return fmt::print("{}", json_text(json));
  fmt::print("{}\n{} thread(s), batches of {}, median of {} rounds\n\n", heading_of(study), study.threads(),
             model.info().batch, kRounds);
  print_table(rows);
}

}  // namespace abft
