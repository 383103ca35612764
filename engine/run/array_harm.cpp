#include "engine/run/array_harm.h"

#include <algorithm>

#include "engine/common/error.h"

namespace abft {
namespace {

constexpr Index kMostMapped = 1 << 16;
constexpr Index kPointsAtATime = 32;

// Calls `take` with each result in turn.
void measure_each(Evaluator& evaluator, Index count, const std::function<Config(Index)>& config_of,
                  const std::function<void(const Result&)>& take, const Monitor& monitor, const char* task) {
  for (Index first = 0; first < count; first += kPointsAtATime) {
    monitor.report(task, first, count);
    std::vector<Request> requests;
    for (Index index = first; index < std::min(count, first + kPointsAtATime); ++index)
      requests.push_back({config_of(index)});
    std::ranges::for_each(evaluator.advance(requests, Selection::kMostSamples, {monitor.stop, {}}), take);
  }
}

bool is_used(const SystolicArray& array, const Hardware::Place& place, const ModelInfo& model) {
  const Count number = array.number_of(place.first, place.second);
  return std::ranges::any_of(model.layers, [&](const Layer& layer) {
    return BrokenElements{array, &number, 1}
               .outputs_of(0, layer.shape_for(model.text ? model.text->context : 0))
               .size() > 0;
  });
}

}  // namespace

std::vector<ElementHarm> harm_by_element(Evaluator& evaluator, const Config& config, const Monitor& monitor) {
  const SystolicArray& array = config.hardware.array;
  if (!array.exists()) throw InputError("The map needs an array. Give its size, such as 32x32.");
  if (Index{array.rows} * array.columns > kMostMapped)
    throw InputError("The map takes a run for each element, and the limit is 65,536. Give a smaller array.");
  std::vector<Hardware::Place> places;
  for (int row = 0; row < array.rows; ++row) {
    for (int column = 0; column < array.columns; ++column) {
      if (is_used(array, {row, column}, evaluator.subject().info())) places.emplace_back(row, column);
    }
  }
  Config alone = config.with_all(Field::ber, "0");
  alone.hardware.broken_rate = 0;
  std::vector<ElementHarm> map;
  measure_each(
      evaluator, std::ssize(places),
      [&](Index index) {
        alone.hardware.broken = {places[index]};
        return alone;
      },
      [&](const Result& result) {
        const auto [row, column] = places[map.size()];
        map.push_back({row, column, result.measures[Role::sdc_rate], result.measures[Role::drop]});
      },
      monitor, "Breaking each element");
  return map;
}

std::vector<Chip> measure_chips(Evaluator& evaluator, const Config& config, int chips,
                                const Monitor& monitor) {
  if (config.hardware.broken_rate == 0)
    throw InputError(
        "Chips differ only in the elements that a rate breaks. Give --broken-rate, such as 0.1%.");
  std::vector<Chip> measured;
  measure_each(
      evaluator, chips,
      [&](Index index) {
        Config own = config;
        own.hardware.chip += static_cast<int>(index);
        return own;
      },
      [&](const Result& result) {
        const Hardware& hardware = result.config.hardware;
        measured.push_back({hardware.chip, hardware.broken_numbers().size(), result.measures[Role::drop]});
      },
      monitor, "Measuring chips");
  return measured;
}

Estimate yield_of(std::span<const Chip> chips, double allowed_drop) {
  Scores passed;
  for (const Chip& chip : chips) passed.add(chip.drop.value <= allowed_drop + 1e-12 ? 1 : 0);
  return proportion(passed, 1);
}

}  // namespace abft
