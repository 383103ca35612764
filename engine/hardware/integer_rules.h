#pragma once

#include "engine/config/shipment.h"

// A layer's protection in int8, as whole numbers of accumulator steps. Deviations and outputs are whole too,
// so rounding thresholds down and ranges inwards changes no decision.
namespace abft {

struct Bounds {
  Index lowest = 0;
  Index highest = 0;

  bool hold(Index value) const { return value >= lowest && value <= highest; }
};

struct IntegerRules {
  struct Ranges {
    Bounds tested;
    Bounds plausible;
  };

  int m = 0;
  int k = 0;
  int n = 0;
  int weight_zero_point = 0;
  int input_zero_point = 0;
  Protection stages;  // For its switches and its block. Its numbers are not in steps.
  Index gemm_threshold = 0;
  Index tile_threshold = 0;
  Index line_threshold = 0;
  Index weight_sum_limit = 0;  // These two are in the operands' own steps.
  Index input_sum_limit = 0;
  Index blank = 0;
  Ranges usual;
  Ranges in_first_column;

  explicit IntegerRules(const ShippedLayer& layer);

  const Ranges& ranges_in(int column) const { return column == 0 ? in_first_column : usual; }
  bool checks_anything() const { return stages.checksums || stages.range.enabled; }

  // Those for one full tile by itself. Without checksums there are no tiles, and a small patch stands in.
  IntegerRules of_a_tile() const;
};

// The thresholds, ranges and limits by name.
OrderedJson steps_json(const IntegerRules& rules);

// The two's-complement bits in which no sum can overflow, whatever the operands and the faults.
OrderedJson bits_json(const IntegerRules& rules);

}  // namespace abft
