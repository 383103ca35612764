#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/common/systolic_array.h"

// Describes the accelerator that a config is meant for.
namespace abft {

enum class CostKind : std::uint8_t { operations, cycles, energy };

// In picojoules.
struct OperationEnergy {
  double addition = 0;
  double multiplication = 0;

  bool operator==(const OperationEnergy&) const = default;
};

// By the name of a number format, or "int32".
using EnergyTable = std::map<std::string, OperationEnergy>;

// Horowitz, "Computing's energy problem", ISSCC 2014, at 45 nm.
inline const EnergyTable& usual_energies() {
  static const EnergyTable kTable{
      {"int8", {0.03, 0.2}}, {"int32", {0.1, 3.1}}, {"fp16", {0.4, 1.1}}, {"fp32", {0.9, 3.7}}};
  return kTable;
}

struct Hardware {
  static constexpr int kLongestSide = 4096;
  static constexpr int kMostChips = 1'000'000;
  using Place = std::pair<int, int>;  // An element's row and column.

  SystolicArray array;
  std::set<Place> broken;
  double broken_rate = 0;    // The chance of each element to be broken too.
  int chip = 1;              // The seed of that draw.
  EnergyTable own_energies;  // Only the rows that differ from the usual ones.
  CostKind minimised = CostKind::operations;

  bool has_faults() const { return !broken.empty() || broken_rate > 0; }
  bool is_described() const { return *this != Hardware(); }

  EnergyTable energies() const;

  // The listed and the drawn ones, as the kernels number them. A higher rate only adds to a chip's.
  std::vector<Count> broken_numbers() const;

  // Throws where a setting needs an array, or lies outside it.
  void check() const;

  bool operator==(const Hardware&) const = default;
};

}  // namespace abft
