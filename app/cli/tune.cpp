#include <fmt/format.h>

#include "app/cli/commands.h"
#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/config/values.h"
#include "engine/tune/study_file.h"
#include "engine/tune/tuning.h"

namespace abft {
namespace {

Goal goal_of(const Invocation& invocation, Goal goal) {
  const Options& options = invocation.options;
  if (options.given("max-drop") && options.given("target-accuracy"))
    throw InputError("--max-drop and --target-accuracy: are both given. Give one.");
  for (const bool accuracy : {false, true}) {
    options.read(accuracy ? "target-accuracy" : "max-drop", [&](const std::string& text) {
      goal.target = parse_share(text);
      goal.target_is_accuracy = accuracy;
    });
  }
  options.read("held-out", [&](const std::string& text) {
    goal.held_out = parse_whole_number(text, 1, Selection::kMostSamples);
  });
  goal.budget = budget_in(options).value_or(goal.budget);
  goal.may_leave_unchecked |= invocation.may_leave_unchecked;
  return goal;
}

void print_layers(const ModelInfo& model, const Tuned& tuned) {
  std::vector<Row> rows{{"Layer", "T1", "in σ", "T2", "in σ", "Block", "Range", "Overhead"}};
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    const Layer& layer = model.layers[index];
    const EffectiveSettings settings = effective(tuned.result.config.settings_of(layer.name), layer.shape);
    const Choice& choice = tuned.trials.back().choices[index];
    const auto in_sigma = [](Threshold absolute, double multiple) {
      return absolute.value > 0 ? exact_text(multiple) : "";
    };
    Row& row = rows.emplace_back(
        settings.checksums
            ? Row{layer.name, text_of(settings.t1), in_sigma(settings.t1, choice.t1), text_of(settings.t2),
                  in_sigma(settings.t2, choice.t2), std::to_string(settings.block)}
            : Row{layer.name, settings.is_protected() ? "off" : "unchecked", "", "", "", ""});
    row.push_back(settings.range > 0 ? exact_text(settings.range) : "off");
    row.push_back(percent_text(tuned.result.layers[index].cost.overhead()));
  }
  for (Row& row : tuned.result.tally.range_tested == 0 ? rows : std::span<Row>()) row.erase(row.end() - 2);
  print_table(rows);
}

void print_trials(const Tuned& tuned) {
  std::vector<Row> rows{{"", "Images", "Accuracy", "Drop", "95% interval", "Overhead", "Recovery"}};
  const auto add = [&](const std::string& name, const Trial& trial) {
    const int trials = tuned.split.at(static_cast<std::size_t>(trial.stage)).trials;
    rows.push_back(
        {name,
         grouped_text(std::lround(trial.seen.samples)) + (trials > 1 ? fmt::format(" × {}", trials) : ""),
         percent_text(trial.accuracy.value), percent_text(trial.drop.value),
         interval_text(trial.drop.low, trial.drop.high), percent_text(trial.overhead, 3),
         percent_text(trial.seen.recovery, 3)});
  };
  add("Uniform start", tuned.trials.front());
  const Trial& winner = tuned.trials.back();
  add("Winner, in the search", *find_trial(tuned.trials, Stage::search, winner.choices));
  add("Winner, in its check", *find_trial(tuned.trials, Stage::check, winner.choices));
  add("Winner, held out", winner);
  print_table(rows);
}

}  // namespace

std::optional<int> budget_in(const Options& options) {
  std::optional<int> budget;
  options.read("budget", [&](const std::string& text) {
    budget = static_cast<int>(parse_whole_number(text, 1, Goal::kMostBudget));
  });
  return budget;
}

void run_tune(const Invocation& invocation) {
  const Options& options = invocation.options;
  const Path study = options.given("study").value_or("");
  const bool has_study = std::filesystem::exists(study);
  const SavedStudy saved = has_study ? read_study(study) : SavedStudy();
  const bool of_other_engine = has_study && saved.revision != kEngineRevision;
  const Setup setup = options.setup(saved.setup);
  const Goal goal = goal_of(invocation, saved.goal);
  Outputs outputs = outputs_of(invocation);
  if (has_study) outputs.protect(study, "the study");
  const std::optional<Path> out = output_path(options, "out", outputs);
  if (!out) throw InputError("--out: is missing. Give the name of the config to write.");
  if (!is_whole_export(*out))
    throw InputError("--out: is for the whole config, as JSON. `abft export` makes CSV or a header of that.");

  ProgressBar progress;
  const Subject subject = open_subject(setup, progress.monitor());
  outputs.protect(subject);
  const auto study_path = [&](const std::string& tag) {
    Path path = study.empty() ? out.value_or("") : study;
    if (study.empty() || of_other_engine) path.replace_extension(tag + ".study");
    // One that exists is only added to, and only if it proves to be this study.
    if (!std::filesystem::exists(path)) outputs.claim(path, "--study");
    return path;
  };
  const Stopwatch watch;
  Tuned tuned =
      tune(subject, {setup.config, setup.selection, goal, {setup.threads}, study_path}, progress.monitor());
  progress.clear();
  if (of_other_engine) {
    tuned.notes.push_back(
        fmt::format("The trials in {} are from engine revision {}. They are left as they are, and this run "
                    "took only the settings.",
                    printable(study.string()), saved.revision));
  }
  write_file(*out, json_text(export_json(subject, tuned.split.back(), tuned.result)));

  const ModelInfo& model = subject.info();
  if (invocation.json) {
    OrderedJson json{{"met", tuned.trials.back().meets_with_margin(goal)},
                     {"margin", tuned.has_margin},
                     {"verdict", verdict_of(tuned.trials, goal)},
                     {"config", out->string()},
                     {"study", tuned.study.string()},
                     {"seconds", watch.seconds()},
                     {kRevisionKey, kEngineRevision},
                     {"notes", tuned.notes},
                     {"held_out", summary_json(tuned.result, model)}};
    json["held_out"]["skip"] = tuned.split.back().skip;
    for (const Trial& trial : tuned.trials) json["trials"].push_back(to_json(trial));
    return fmt::print("{}", json_text(json));
  }
  fmt::print("{} on {}\n{}, after {} trials\n\n", printable(model.source.name), printable(subject.data->name),
             conditions_text(setup.config, model),
             std::ranges::count(tuned.trials, Stage::search, &Trial::stage));
  print_layers(model, tuned);
  print_coverage(model);
  fmt::print("\n");
  print_trials(tuned);
  print_notes(tuned.notes);
  fmt::print("\n{}\nThe config is in {}, and the trials are in {}.\n", verdict_of(tuned.trials, goal),
             printable(out->string()), printable(tuned.study.string()));
}

}  // namespace abft
