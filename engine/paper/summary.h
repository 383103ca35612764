#pragma once

#include "engine/paper/series.h"

// Holds the measured savings and tolerable BERs against the paper's claims.
namespace abft {

struct Finding {
  std::string format;
  std::string series;
  Method method = Method::none;
  Tolerance tolerance;
  std::optional<double> tolerance_gain;  // Over `accurate`'s, where both lie among the BERs tried.
  double saving = 0;                     // The mean over the BERs, against `accurate`.
  double multiplication_saving = 0;
};

std::vector<Finding> findings_of(Sweeper& sweeper, bool beyond_the_bers);

// With a row of headings, and the paper's claims beside the findings.
std::vector<std::vector<std::string>> summary_table(std::span<const Finding> findings);
std::vector<OrderedJson> summary_rows(std::span<const Finding> findings);

}  // namespace abft
