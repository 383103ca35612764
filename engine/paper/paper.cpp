#include "engine/paper/paper.h"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/paper/experiments.h"
#include "engine/paper/folder.h"
#include "engine/results/report.h"
#include "engine/run/exploration.h"
#include "engine/tune/account.h"
#include "engine/tune/tuning.h"

namespace abft {
namespace {

constexpr Index kUsualSamples = 1000;
constexpr Index kQuickSamples = 250;

// Where there is tuning, the figures are measured on the last samples, which it never sees.
Selection selection_for(const PaperJob& job, Index data_size) {
  Selection selection = job.selection;
  const Index usual = job.quick ? kQuickSamples : kUsualSamples;
  if (job.tuning == PaperTuning::never) {
    selection.samples = selection.samples.value_or(usual);
    return selection;
  }
  const Index available = data_size - selection.skip;
  const Index samples = selection.samples.value_or(std::min(usual, available / 2));
  if (samples < 1 || 2 * samples > available) {
    throw InputError(
        fmt::format("Tuning needs as many images again as the figures are measured on, and there are {}. "
                    "Ask for half of them or fewer, or do without tuning.",
                    grouped_text(std::max<Index>(available, 0))));
  }
  return {data_size - samples, samples, selection.trials};
}

std::vector<double> bers_for(const PaperJob& job, const Config& config, const ModelInfo& model) {
  std::set<double> bers(job.bers.begin(), job.bers.end());
  const auto first = 2 * static_cast<int>(std::ceil(-std::log10(flips_per_ber(config, model))));
  for (int step = 0; job.bers.empty() && step <= 6; step += job.quick ? 2 : 1)
    bers.insert(std::min(half_decade(first + step), kHighestBer));
  if (*bers.begin() == 0) throw InputError("--ber: has 0, which a log scale lacks. Leave it out.");
  PointKey::of(config.with_highest_ber(*bers.rbegin(), model.layer_names()), model,
               false);  // Refuses too many flips.
  return {bers.begin(), bers.end()};
}

std::vector<Config> configs_by_format(const PaperJob& job) {
  if (job.formats.empty()) return {job.config};
  std::vector<Config> configs;
  configs.reserve(job.formats.size());
  for (const NumberFormat format : job.formats)
    configs.push_back(job.config.with_all(Field::format, text_of(format)));
  return configs;
}

std::vector<std::string> prepare_folder(const Subject& subject, const PaperJob& job) {
  Outputs outputs = job.outputs;
  outputs.protect(subject);
  return prepare_report_folder(job.folder, job.tuning != PaperTuning::never, outputs);
}

std::string stamped_csv(std::vector<OrderedJson> rows) {
  for (OrderedJson& row : rows) row[kRevisionKey] = kEngineRevision;
  return csv_text(rows);
}

class Reproduction {
 public:
  Reproduction(const Subject& subject, const PaperJob& job, const Monitor& monitor)
      : job_(job),
        monitor_(monitor),
        evaluator_(subject, selection_for(job, subject.data->size),
                   {.threads = job.threads, .memory = {.activations = 0}}),
        folder_notes_(prepare_folder(subject, job)),
        store_(evaluator_, job.folder / "studies") {}

  Paper run() {
    const ModelInfo& model = store_.model();
    paper_.title =
        fmt::format("ApproxABFT on {} with {}", model.source.name, evaluator_.subject().data->name);
    describe_method();
    for (const Config& config : configs_by_format(job_)) {
      Sweeper sweeper(store_, config, bers_for(job_, config, model), monitor_);
      std::vector<std::string> bers;
      std::ranges::transform(sweeper.bers(), std::back_inserter(bers), exact_text);
      paper_.conditions.push_back(
          fmt::format("{}: clean accuracy is {}, and the BERs are {}.", sweeper.format(),
                      percent_text(without_faults(config).at("accuracy")), fmt::join(bers, ", ")));
      for (const Method method : kTunableMethods) {
        for (const double ber : tuning_bers(sweeper, method)) tune_method(sweeper, method, ber);
      }
      std::ranges::move(findings_of(sweeper, job_.bers.empty()), std::back_inserter(paper_.findings));
      for (const int number : kPaperFigures) {
        if (!job_.figures.empty() && std::ranges::count(job_.figures, number) == 0) continue;
        add(run_experiment(number, sweeper));
        if (job_.on_progress) job_.on_progress(paper_);
      }
    }
    for (const Figure& figure : paper_.figures) write(figure.file_name(), stamped_csv(figure.rows));
    write("summary.csv", stamped_csv(summary_rows(paper_.findings)));
    paper_.report = write("report.html", report_html(paper_));
    std::ranges::copy(folder_notes_, std::back_inserter(paper_.conditions));
    return paper_;
  }

 private:
  const Json& without_faults(const Config& config) {
    return store_.measure(config.without_layer_protection().unharmed(), false, monitor_);
  }

  void describe_method() {
    const Json& point = without_faults(configs_by_format(job_).front());
    const Selection& selection = evaluator_.selection();
    const LayerSettings& settings = job_.config.defaults;
    paper_.conditions = {
        fmt::format("Measured on {} images from number {} on, with {} trial(s) and seed {}{}, by engine "
                    "revision {}.{}",
                    grouped_text(selection.samples.value_or(0)), grouped_text(selection.skip),
                    selection.trials, job_.config.seed, faults_text(job_.config, store_.model()),
                    kEngineRevision, job_.tuning == PaperTuning::never ? "" : " Tuning ran on other images."),
        evaluator_.subject().info().predicts_tokens()
            ? "Accuracy is that of the next token. The tolerable BER is where the perplexity has risen by 1%."
            : "The tolerable BER is where the paired drop in accuracy reaches 1 point, interpolated on log "
              "scales.",
        "Savings are against accurate's overhead, as the mean over the BERs below, whether or not a method "
        "keeps its "
        "accuracy there. The paper claims 10× the tolerable BER, and the savings shown, as means over four "
        "models. "
        "It names no number format.",
        fmt::format("Untuned methods have T1 = {}, T2 = {} and blocks of {} in every layer{}.",
                    text_of(settings.t1), text_of(settings.t2), settings.block,
                    settings.uncorrectable
                        ? ", and " + text_of(*settings.uncorrectable) + " what they cannot correct"
                        : "")};
    if (selection.samples < kUsualSamples) {
      paper_.conditions.emplace_back(
          "On so few images a drop can seldom be shown to be under 1 point, so the tolerable BERs are "
          "rough.");
    }
    Result shape{.config = job_.config, .samples = point.at("images")};
    shape.measures[Role::clean_quality] = shape.measures[Role::fp32_quality] = {point.at("accuracy")};
    std::ranges::move(evaluator_.notes(shape), std::back_inserter(paper_.conditions));
    for (const Config& config : configs_by_format(job_)) {
      const Json& clean = without_faults(config);
      if (clean.at("accuracy") == clean.at("fp32_clean_accuracy")) continue;
      paper_.conditions.push_back(
          fmt::format("Without faults, {} gives {} against {} in fp32. Its drops count from the first.",
                      clean.at("format").get<std::string>(), percent_text(clean.at("accuracy")),
                      percent_text(clean.at("fp32_clean_accuracy"))));
    }
    std::vector<std::string> uncovered;
    for (const Uncovered& one : store_.model().uncovered) uncovered.push_back(one.operation);
    if (!uncovered.empty())
      paper_.conditions.push_back(
          fmt::format("Multiplied without faults or checks: {}.", fmt::join(uncovered, ", ")));
  }

  std::vector<double> tuning_bers(Sweeper& sweeper, Method method) const {
    if (job_.tuning != PaperTuning::once)
      return job_.tuning == PaperTuning::each ? sweeper.bers() : std::vector<double>();
    if (job_.tuning_ber) return {*job_.tuning_ber};
    double highest = sweeper.bers().front();
    for (const auto& [ber, drop] : sweeper.drops(sweeper.untuned(method), false)) {
      if (drop.value <= kTolerableDrop) highest = ber;
    }
    return {highest};
  }

  void tune_method(Sweeper& sweeper, Method method, double ber) {
    const std::string name = fmt::format("{}-{}-{}", sweeper.format(), text_of(method), exact_text(ber));
    const Index samples = evaluator_.selection().samples.value_or(0);
    const TuningJob job{
        sweeper.untuned(method).at(ber).with_highest_ber(ber, store_.model().layer_names()),
        {job_.selection.skip, divide_up<Index>(3 * samples, 10), job_.selection.trials,
         job_.selection.margin},
        {.target = kTolerableDrop, .held_out = samples, .budget = job_.budget.value_or(job_.quick ? 10 : 24)},
        {job_.threads},
        [&](const std::string& tag) { return job_.folder / "studies" / (name + '.' + tag + ".study"); }};
    const Tuned tuned = tune(evaluator_.subject(), job, monitor_.as("Tuning " + name));
    write("tuned-" + name + ".json",
          json_text(export_json(evaluator_.subject(), tuned.split.held_out, tuned.result)));
    Series& series = sweeper.tuned[method];
    series.name = text_of(method) + ", tuned";
    series.configs[ber] = tuned.result.config;
    series.configs[ber].seed = job_.config.seed;  // All series meet the same faults.
    paper_.conditions.push_back(fmt::format("{}: {} is tuned at BER {} in {} trials. {}", sweeper.format(),
                                            text_of(method), exact_text(ber), job.goal.budget,
                                            verdict_of(tuned.trials, job.goal)));
  }

  void add(Figure figure) {
    const auto known = std::ranges::find(paper_.figures, figure.number, &Figure::number);
    if (known == paper_.figures.end()) return paper_.figures.push_back(std::move(figure));
    known->remarks += figure.remarks;
    std::ranges::move(figure.rows, std::back_inserter(known->rows));
  }

  Path write(const std::string& name, const std::string& text) const {
    Path path = job_.folder / name;
    write_file(path, text);
    return path;
  }

  const PaperJob& job_;
  const Monitor& monitor_;
  Evaluator evaluator_;
  std::vector<std::string> folder_notes_;
  PointStore store_;
  Paper paper_;
};

}  // namespace

Paper reproduce_paper(const Subject& subject, const PaperJob& job, const Monitor& monitor) {
  return Reproduction(subject, job, monitor).run();
}

}  // namespace abft
