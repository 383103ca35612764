#pragma once

#include "engine/common/json.h"
#include "engine/figure/chart.h"

// Holds the rows and the charts of one figure of the report.
namespace abft {

// Two columns of a figure's rows against each other, with x on a log scale.
struct Columns {
  std::string y;  // Columns with "_low" and "_high" after this name give a band.
  std::string y_title;
  std::string x = "ber";
  std::string x_title = "Bit error rate";
};

// One of the paper's experiments. Every row has a "format" and a "series", and every y is a fraction.
struct Figure {
  int number = 0;
  std::string title;
  std::string caption;
  std::vector<Columns> charts;
  std::vector<OrderedJson> rows;
  std::vector<std::string> plotted;  // Series. Empty: all.
  std::string remarks;               // What each format adds to the caption.

  std::string file_name() const { return "figure-" + std::to_string(number) + ".csv"; }

  // Its charts, for each format in turn.
  std::vector<std::vector<chart::Chart>> panels() const;
};

}  // namespace abft
