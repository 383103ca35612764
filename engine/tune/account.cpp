#include "engine/tune/account.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/values.h"
#include "engine/measures/figure_text.h"

namespace abft {
namespace {

constexpr std::size_t kMostLayersNamed = 4;

std::string layers_text(std::span<const std::string> layers, std::size_t all) {
  if (layers.size() == all) return "all layers";
  const std::string named =
      printable(fmt::format("{}", fmt::join(layers.first(std::min(layers.size(), kMostLayersNamed)), ", ")));
  return layers.size() > kMostLayersNamed
             ? fmt::format("{} and {} more", named, layers.size() - kMostLayersNamed)
             : named;
}

std::string uniform_text(const LayerSettings& settings) {
  std::string text = protection_text(settings);
  for (const Field field : {Field::range, Field::t1, Field::t2, Field::block}) {
    if (applies(field, settings) && !get(settings, field).empty())
      text += fmt::format(", {} {}", name_of(field), get(settings, field));
  }
  return text;
}

const char* drop_name(const Trial& trial) { return trial.perplexity ? "perplexity rise" : "drop"; }

std::string cost_text(const Trial& trial) {
  return fmt::format("costs {}, at a {} of {}", percent_text(trial.overhead.value, 3), drop_name(trial),
                     drop_text(trial.drop.value));
}

// Why a setting that passed its check, and costs less than the winner, did not win.
std::string objection_to(const Trial& passed, std::span<const Trial> trials) {
  const auto reached = [&](Stage stage) {
    return std::ranges::any_of(
        trials, [&](const Trial& trial) { return trial.stage == stage && trial.choices == passed.choices; });
  };
  if (passed.overhead.value >= trials.back().overhead.value) return "";
  return reached(Stage::held_out)    ? ", but the held-out samples did not confirm it"
         : reached(Stage::other_ber) ? ", but does not hold at other BERs"
                                     : "";
}

}  // namespace

std::string verdict_of(std::span<const Trial> trials, const Goal& goal) {
  const Trial& last = trials.back();
  const Trial* checked = check_of(trials, last.choices);
  const bool has_margin = checked && checked->meets_with_margin(goal);
  const std::string fallback =
      has_margin ? "" : " No setting had a margin in tuning, so this is the closest.";
  if (last.meets_with_margin(goal))
    return fmt::format("The target, {}, is met on the held-out samples.{}", goal.text(), fallback);
  if (last.meets(goal)) {
    const Estimate& figure = last.figure(goal.limit);
    return fmt::format(
        "The target, {}, is not confirmed: the held-out figure is {}, but its 95% interval reaches {}.{} "
        "More samples would narrow the interval.",
        goal.text(), rate_text(figure.value),
        rate_text(goal.limit == Limit::accuracy ? figure.low : figure.high), fallback);
  }
  if (has_margin) {
    return fmt::format(
        "The target, {}, was met with a margin in tuning, but is missed on the held-out samples. "
        "Tune again on more samples, or for a stricter target.",
        goal.text());
  }
  return fmt::format("No setting meets the target, {}{}. This is the closest.", goal.text(),
                     goal.limit == Limit::accuracy && goal.slack(last.clean_accuracy) < 0
                         ? ", as even without faults the model gets " + percent_text(last.clean_accuracy)
                         : "");
}

std::string protection_text(const LayerSettings& settings) {
  std::string text = text_of(settings.method);
  if (has_two_stages(settings.method) && settings.stages != Stages::both)
    text += " (" + get(settings, Field::stages) + " only)";
  if (applies(Field::uncorrectable, settings) && settings.uncorrectable)
    text += " with " + get(settings, Field::uncorrectable);
  return text;
}

std::vector<std::string> account_of(std::span<const Trial> trials, const Goal& goal, const Config& config,
                                    std::span<const std::string> layer_names) {
  const Trial& winner = trials.back();
  const Config tuned = with_choices(config, layer_names, winner.choices, goal.pins);
  std::map<std::string, std::vector<std::string>> by_protection;
  for (const std::string& name : layer_names)
    by_protection[protection_text(tuned.settings_of(name))].push_back(name);
  std::vector<std::string> lines;
  lines.reserve(by_protection.size());
  for (const auto& [protection, layers] : by_protection)
    lines.push_back(fmt::format("Chosen for {}: {}.", layers_text(layers, layer_names.size()), protection));
  const CostKind minimised = config.hardware.minimised;
  lines.push_back("That " + cost_text(winner) + '.' +
                  (minimised == CostKind::operations ? "" : " Costs are in " + text_of(minimised) + '.'));
  if (config.hardware.has_faults())
    lines.emplace_back("All figures include the broken elements, but only the BER guided the search.");

  const auto count = [&](Stage stage) { return std::ranges::count(trials, stage, &Trial::stage); };
  if (const Trial* uniform = best_of(trials, Stage::uniform, goal)) {
    const auto is_free = [&](const std::string& name) {
      return !goal.pins.fields.contains({name, Field::method});
    };
    const auto typical = std::ranges::find_if(layer_names, is_free);
    const LayerSettings settings =
        with_choices(config, layer_names, uniform->choices, goal.pins)
            .settings_of(typical == layer_names.end() ? layer_names.front() : *typical);
    lines.push_back(fmt::format("The best uniform setting ({}) {}.", uniform_text(settings),
                                uniform->choices == winner.choices
                                    ? "is the winner"
                                    : cost_text(*uniform) + objection_to(*uniform, trials)));
  } else if (count(Stage::uniform) > 0) {
    lines.emplace_back("No uniform setting meets the target.");
  }
  if (count(Stage::rival_search) > 0) {
    const Trial* rival = best_of(trials, Stage::rival_check, goal);
    lines.push_back(fmt::format("The paper's {}, tuned in {} trial(s), {}.", text_of(kRival),
                                count(Stage::rival_search),
                                rival ? cost_text(*rival) : "does not meet the target"));
  }
  const bool of_sdc = goal.limit == Limit::sdc_rate;
  for (const Trial& trial : trials) {
    if (trial.choices == winner.choices && trial.ber_factor > 1)
      lines.push_back(fmt::format("At {} times the BER, the winner's {} is under {}.", trial.ber_factor,
                                  of_sdc ? "SDC rate" : drop_name(trial),
                                  rate_text((of_sdc ? trial.sdc_rate : trial.drop).high)));
  }
  return lines;
}

}  // namespace abft
