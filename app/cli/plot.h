#pragma once

#include "app/cli/commands.h"
#include "engine/figure/curve_chart.h"
#include "engine/figure/figure_file.h"

// What `plot` and `sweep --plot` share.
namespace abft {

// The options are read at once, so that a mistake in them does not wait for the end of a sweep.
class FigureOrder {
 public:
  FigureOrder(const Options& options, Path path);

  void write(std::span<const Run> runs) const;

 private:
  Path path_;
  std::vector<Quantity> quantities_;
  double allowed_drop_;
  chart::Layout layout_;
};

}  // namespace abft
