#include "engine/hardware/hardware_cost.h"

#include <bit>

#include "engine/config/values.h"

namespace abft {
namespace {

// A format without a row of its own takes the narrowest of the usual four that holds it.
OperationEnergy of_operands(const EnergyTable& table, NumberFormat format) {
  if (const auto own = table.find(text_of(format)); own != table.end()) return own->second;
  if (format.is_fixed_point()) return table.at(format.bits <= 8 ? "int8" : "int32");
  return table.at("fp16");
}

OperationEnergy of_wide_sums(const EnergyTable& table, NumberFormat format) {
  return table.at(format.is_quantised() || format.is_fixed_point() ? "int32" : "fp32");
}

double priced(const Operations& operations, OperationEnergy prices) {
  return operations.additions * prices.addition + operations.multiplications * prices.multiplication;
}

}  // namespace

Count cycles_of(const SystolicArray& array, int m, int k, int n) {
  const Count rows = array.rows;
  const Count columns = array.columns;
  const Count down = array.keeps_outputs() ? n : k;
  const Count across = array.keeps_inputs() ? n : m;
  const Count streamed = array.keeps_outputs() ? k : array.keeps_inputs() ? m : n;
  const Count loading = array.keeps_outputs() ? 0 : rows;
  return divide_up(down, rows) * divide_up(across, columns) * (loading + rows + columns + streamed - 2) - 1;
}

Tariff::Tariff(CostKind kind, const Hardware& hardware, const GemmShape& shape,
               const EffectiveSettings& settings)
    : kind_(kind), array_(hardware.array), shape_(shape) {
  if (kind == CostKind::energy) {
    const EnergyTable energies = hardware.energies();
    const OperationEnergy operands = of_operands(energies, settings.format);
    in_checks_ = of_wide_sums(energies, settings.format);
    on_array_ = {(settings.format.is_fixed_point() ? operands : in_checks_).addition,
                 operands.multiplication};
  }
  if (kind != CostKind::cycles) return;
  // The checksums of all tiles are one small GEMM, and so are those of a tile's rows, and of its columns.
  const Tiling tiling(shape, settings.block);
  const auto cycles = [&](int m, int n) { return static_cast<double>(cycles_of(array_, m, shape.k(), n)); };
  const int rows = settings.weighted ? 0 : tiling.rows.size;
  const int columns = tiling.columns.size;
  cycles_per_tile_ = cycles(tiling.rows.count, tiling.columns.count) / static_cast<double>(tiling.count());
  cycles_per_line_ = ((rows > 0 ? cycles(rows, 1) : 0) + cycles(1, columns)) / (rows + columns);
}

Charge Tariff::operator()(const Tally& tally, Count inferences) const {
  return kind_ == CostKind::cycles ? in_cycles(tally, inferences) : in_arithmetic(tally, inferences);
}

Charge Tariff::in_cycles(const Tally& tally, Count inferences) const {
  const Count whole = cycles_of(array_, shape_);
  // Detection runs beside the array, which waits only for the last outputs to pass an adder tree and a
  // comparison.
  const Count verdict = std::bit_width(static_cast<unsigned>(array_.columns - 1)) + 1;
  const auto times = [](Count count, auto each) {
    return static_cast<double>(count) * static_cast<double>(each);
  };
  return {
      times(inferences * shape_.gemms, whole),
      times(tally.checked, verdict) + times(tally.range_tested + tally.voted, 1) + times(tally.reruns, whole),
      times(tally.tiles_tested, cycles_per_tile_) + times(tally.lines_located, cycles_per_line_) +
          times(tally.cells_located, 1.0 / array_.columns) +
          times(tally.recomputed, cycles_of(array_, 1, shape_.k(), 1))};
}

Charge Tariff::in_arithmetic(const Tally& tally, Count inferences) const {
  Tally checks = tally;
  checks.recomputed = checks.reruns = 0;
  const Cost of_checks = cost_of(checks, shape_, inferences);
  const Cost of_repeats = cost_of(repeats_in(tally), shape_, inferences);
  const double multiply_adds = of_checks.gemm_operations / 2;
  return {priced({multiply_adds, multiply_adds}, on_array_),
          priced(of_checks.detection, in_checks_) + priced(of_repeats.detection, on_array_),
          priced(of_checks.recovery, in_checks_) + priced(of_repeats.recovery, on_array_)};
}

}  // namespace abft
