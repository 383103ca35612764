#include <fmt/format.h>

#include "commands/commands.h"
#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/config/values.h"
#include "engine/measures/charges.h"
#include "engine/measures/figure_text.h"
#include "engine/tune/account.h"
#include "engine/tune/study_file.h"
#include "engine/tune/tuning.h"

namespace abft {
namespace {

// What is typed is pinned, and so are the methods that a config names.
PinnedSettings pins_of(const Invocation& invocation, PinnedSettings pins) {
  const Options& options = invocation.options;
  if (const auto path = options.given("config")) {
    const ConfigFile file = read_config(*path);
    if (file.names_method) pins.fields.emplace(PinnedSettings::kEveryLayer, Field::method);
    for (const auto& [layer, own] : file.config.layers) {
      if (own.contains(Field::method) && pins.frees_methods()) pins.fields.emplace(layer, Field::method);
    }
  }
  for (const Field field : kTunedFields) {
    if (options.given(name_of(field))) pins.fields.emplace(PinnedSettings::kEveryLayer, field);
    for (const auto& [layer, own] : options.layer_settings().layers) {
      if (own.contains(field)) pins.fields.emplace(layer, field);
    }
  }
  pins.may_leave_unchecked |= invocation.may_leave_unchecked;
  return pins;
}

Goal goal_of(const Invocation& invocation, Goal goal) {
  const Options& options = invocation.options;
  std::string earlier;
  for (const LimitInfo& limit : kLimits) {
    if (!options.given(limit.option)) continue;
    if (!earlier.empty())
      throw InputError(fmt::format("--{} and --{}: are both given. Give one.", earlier, limit.option));
    earlier = limit.option;
    goal.limit = static_cast<Limit>(&limit - kLimits.data());
    options.read(limit.option,
                 [&](const std::string& text) { goal.target = parse_target(text, goal.limit); });
  }
  options.read("held-out", [&](const std::string& text) {
    goal.held_out = parse_whole_number(text, 1, Selection::kMostSamples);
  });
  goal.budget = budget_in(options).value_or(goal.budget);
  goal.pins = pins_of(invocation, goal.pins);
  return goal;
}

void print_choices(const ModelInfo& model, const Tuned& tuned) {
  const bool has_checksums = tuned.result.tally.checked > 0;
  const bool has_ranges = tuned.result.tally.range_tested > 0;
  std::vector<Row> rows;
  const auto add = [&](Row row, const Row& of_checksums, const std::string& range,
                       const std::string& overhead) {
    if (has_checksums) row.insert(row.end(), of_checksums.begin(), of_checksums.end());
    if (has_ranges) row.push_back(range);
    row.push_back(overhead);
    rows.push_back(std::move(row));
  };
  add({"Layer", "Protection"}, {"T1", "in σ", "T2", "in σ", "Block"}, "Range", "Overhead");
  for (std::size_t index = 0; const Layer& layer : model.layers) {
    const LayerSettings own = tuned.result.config.settings_of(layer.name);
    const EffectiveSettings settings = effective(own, layer.shape);
    const Charge charge = charge_of(tuned.result, model, tuned.result.config.hardware.minimised, index);
    const LayerResult& result = tuned.result.layers[index++];
    const auto in_sigma = [&](Threshold absolute) {
      return absolute.value > 0
                 ? rounded_text(absolute.value / result.calibration.value_or(Calibration()).sigma)
                 : "";
    };
    add({layer.name, protection_text(own)},
        settings.checksums ? Row{text_of(settings.t1), in_sigma(settings.t1), text_of(settings.t2),
                                 in_sigma(settings.t2), std::to_string(settings.block)}
                           : Row(5),
        settings.range_test ? exact_text(settings.range) : "", percent_text(charge.overhead()));
  }
  print_table(rows);
}

OrderedJson layers_json(const ModelInfo& model, const Result& result) {
  OrderedJson rows;
  for (std::size_t index = 0; const Layer& layer : model.layers) {
    const LayerSettings own = result.config.settings_of(layer.name);
    const EffectiveSettings settings = effective(own, layer.shape);
    const auto used = [](bool is_used, const OrderedJson& value) { return is_used ? value : OrderedJson(); };
    rows.push_back(
        {{"name", layer.name},
         {"method", text_of(own.method)},
         {"t1", used(settings.checksums, settings.t1.value)},
         {"t2", used(settings.checksums, settings.t2.value)},
         {"block", used(settings.checksums, settings.block)},
         {"range", used(settings.range_test, settings.range)},
         {"uncorrectable", used(settings.checksums || settings.range_test, text_of(settings.uncorrectable))},
         {"overhead", result.layers[index++].cost.overhead()}});
  }
  return rows;
}

void print_trials(const Tuned& tuned, const Goal& goal) {
  const bool of_sdc = goal.limit == Limit::sdc_rate;
  const TaskInfo& task = *tuned.result.measures.task;
  const Measure& measure = task[of_sdc ? Role::sdc_rate : Role::drop];
  std::vector<Row> rows{{"", capitalised(task.samples), std::string(task[Role::quality].title),
                         std::string(measure.title), "95% interval", "Overhead", "Recovery"}};
  const auto add = [&](const std::string& name, const Trial* trial) {
    if (!trial) return;
    const Estimate& loss = of_sdc ? trial->sdc_rate : trial->drop;
    rows.push_back({name,
                    grouped_text(std::lround(trial->seen.samples)) +
                        (trial->trials > 1 ? fmt::format(" × {}", trial->trials) : ""),
                    quality_text(task, trial->perplexity.value_or(trial->accuracy.value)),
                    value_text(measure, loss), interval_text(measure, loss),
                    percent_text(trial->overhead.value, 3), percent_text(trial->seen.recovery, 3)});
  };
  add(text_of(kRival) + ", tuned", best_of(tuned.trials, Stage::rival_check, goal));
  add("Best uniform setting", best_of(tuned.trials, Stage::uniform, goal));
  add("Winner, in its check", check_of(tuned.trials, tuned.trials.back().choices));
  add("Winner, held out", &tuned.trials.back());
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
  Setup setup = options.setup(saved.setup);
  Goal goal = goal_of(invocation, has_study ? saved.goal : Goal{.pins = {{}}});
  Outputs outputs = outputs_of(invocation);
  if (has_study) outputs.protect(study, "the study");
  const std::optional<Path> out = output_path(options, "out", outputs);
  if (!out) throw InputError("--out: is missing. Give the name of the config to write.");
  if (!is_whole_export(*out))
    throw InputError("--out: is for the whole config, as JSON. `abft export` makes CSV or a header of that.");

  ProgressBar progress(invocation.monitor);
  const Subject subject = open_subject(setup, progress.monitor());
  outputs.protect(subject);
  goal.limit = limit_for(subject.task->info(), goal.limit);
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
  write_file(*out, json_text(export_json(subject, tuned.split.held_out, tuned.result)));

  const ModelInfo& model = subject.info();
  const std::vector<std::string> account =
      account_of(tuned.trials, goal, untuned(setup.config, goal.pins), model.layer_names());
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
    json["held_out"]["skip"] = tuned.split.held_out.skip;
    json["account"] = account;
    json["layers"] = layers_json(model, tuned.result);
    for (const auto& [key, stage] :
         {std::pair{"best_uniform", Stage::uniform}, std::pair{"paper_method", Stage::rival_check}}) {
      const Trial* baseline = best_of(tuned.trials, stage, goal);
      json[key] = baseline ? to_json(*baseline) : OrderedJson();
    }
    for (const Trial& trial : tuned.trials) json["trials"].push_back(to_json(trial));
    return invocation.emit(json);
  }
  fmt::print("{} on {}\n{}, after {} trials\n\n", printable(model.source.name), printable(subject.data->name),
             conditions_text(tuned.result.config, model),
             std::ranges::count(tuned.trials, Stage::search, &Trial::stage));
  print_choices(model, tuned);
  print_coverage(model);
  fmt::print("\n");
  print_trials(tuned, goal);
  print_notes(tuned.notes);
  fmt::print("\n{}\n\n{}\nThe config is in {}, and the trials are in {}.\n", fmt::join(account, "\n"),
             verdict_of(tuned.trials, goal), printable(out->string()), printable(tuned.study.string()));
}

}  // namespace abft
