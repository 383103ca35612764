#include "engine/tune/ladder.h"

#include <algorithm>
#include <numeric>

namespace abft {
namespace {

constexpr double kShareOfDearerRung = 0.97;

int safest_in(const LayerForecast& forecast) {
  const auto safest = std::ranges::min_element(forecast, {}, [](const Outlook& outlook) {
    return std::tuple(!outlook.open, outlook.distortion(), outlook.overhead());
  });
  return static_cast<int>(safest - forecast.begin());
}

// A choice of one tile becomes the same with the largest blocks.
int in_tiles(int number) {
  const Choice choice = menu::choice_of(number);
  if (!choice.checked || choice.block != 0) return number;
  menu::Steps steps = menu::steps_of(number);
  --steps[2];
  return menu::number_of(steps);
}

}  // namespace

Choices choices_of(const Numbers& numbers) {
  Choices choices;
  std::ranges::transform(numbers, std::back_inserter(choices), menu::choice_of);
  return choices;
}

Outlook total_outlook(std::span<const LayerForecast> forecasts, const Numbers& numbers) {
  Outlook total;
  for (std::size_t layer = 0; layer < forecasts.size(); ++layer) total += forecasts[layer][numbers[layer]];
  return total;
}

std::vector<std::size_t> front_of(std::span<const Rung> rungs, double share) {
  std::vector<std::size_t> order(rungs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t rung) { return std::pair(rungs[rung].distortion, rungs[rung].overhead); });
  std::vector<std::size_t> front;
  for (const std::size_t rung : order) {
    if (front.empty() || rungs[rung].overhead < share * rungs[front.back()].overhead) front.push_back(rung);
  }
  return front;
}

std::vector<Ladder> uniform_ladders(std::span<const LayerForecast> forecasts) {
  Numbers safest;
  std::ranges::transform(forecasts, std::back_inserter(safest), safest_in);
  const auto in_all_layers = [&](int number) {
    const int tiled = in_tiles(number);
    Numbers numbers = safest;
    for (std::size_t layer = 0; layer < numbers.size(); ++layer) {
      if (forecasts[layer][tiled].open) numbers[layer] = tiled;
      if (forecasts[layer][number].open) numbers[layer] = number;
    }
    return numbers;
  };
  struct Family {
    Numbers numbers;
    std::vector<Rung> rungs;  // Without their choices, which take room.
  };
  std::map<std::tuple<std::optional<Method>, std::optional<Uncorrectable>, bool, bool>, Family> families;
  for (int number = 0; number < std::ssize(forecasts.front()); ++number) {
    if (std::ranges::none_of(forecasts, [&](const LayerForecast& layer) { return layer[number].open; }))
      continue;
    const Choice choice = menu::choice_of(number);
    const Outlook total = total_outlook(forecasts, in_all_layers(number));
    Family& family = families[{choice.method, choice.uncorrectable, choice.checked, choice.is_unprotected()}];
    family.numbers.push_back(number);
    family.rungs.push_back({{}, total.overhead(), total.distortion()});
  }
  std::vector<Ladder> ladders;
  for (const auto& [kind, family] : families) {
    Ladder& ladder = ladders.emplace_back();
    for (const std::size_t place : front_of(family.rungs, kShareOfDearerRung))
      ladder.emplace_back(family.rungs[place]).choices = choices_of(in_all_layers(family.numbers[place]));
  }
  return ladders;
}

}  // namespace abft
