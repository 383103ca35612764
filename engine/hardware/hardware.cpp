#include "engine/hardware/hardware.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "kernels/common/fault_stream.h"

namespace abft {
namespace {

constexpr double kMostDrawn = 1 << 17;

}  // namespace

EnergyTable Hardware::energies() const {
  EnergyTable all = own_energies;
  all.insert(usual_energies().begin(), usual_energies().end());
  return all;
}

std::vector<Count> Hardware::broken_numbers() const {
  check();
  std::set<Count> numbers;
  for (const auto& [row, column] : broken) numbers.insert(array.number_of(row, column));
  if (broken_rate > 0) {
    // Defects fall as a Poisson process, and one or more break an element.
    const FaultStream defects({.ber = -std::log1p(-broken_rate), .seed = static_cast<std::uint64_t>(chip)}, 0,
                              0);
    const Exposure elements{
        array.number_of(0, array.columns), 1, Word({.bits = 1, .fraction_bits = 0}, {}), {}};
    for (Count defect = defects.count(elements); defect-- > 0;)
      numbers.insert(defects.place(elements, defect));
  }
  return {numbers.begin(), numbers.end()};
}

void Hardware::check() const {
  if (!array.exists() && (has_faults() || minimised == CostKind::cycles || array != SystolicArray()))
    throw InputError(
        "A dataflow, broken elements and cycles all need an array. Give its size, as in --array 32x32.");
  for (const auto& [row, column] : broken) {
    if (row >= array.rows || column >= array.columns)
      throw InputError(fmt::format("The broken element {},{} lies outside the {}×{} array. Count from 0.",
                                   row, column, array.rows, array.columns));
  }
  if (broken_rate * array.rows * array.columns > kMostDrawn)
    throw InputError("That rate would break over 131,072 elements. Give a lower one.");
}

}  // namespace abft
