#pragma once

#include "commands/commands.h"
#include "engine/figure/curve_chart.h"
#include "engine/figure/figure_file.h"

// What `plot` and `sweep --plot` share.
namespace abft {

// From --width and --font-size.
chart::Layout layout_in(const Options& options);

// Claims the path in --plot, if that is given.
std::optional<Path> figure_path(const Options& options, Outputs& outputs);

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
