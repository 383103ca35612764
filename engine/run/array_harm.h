#pragma once

#include "engine/run/evaluator.h"

// Measures what broken elements do: each by itself, and as they fall on many chips.
namespace abft {

struct ElementHarm {
  int row = 0;
  int column = 0;
  Estimate sdc_rate;
  Estimate drop;
};

// For each element that some layer uses, with no other fault. They come row by row.
std::vector<ElementHarm> harm_by_element(Evaluator& evaluator, const Config& config, const Monitor& monitor);

inline Index usual_harm_samples(const Task& task) { return task.samples_worth(64, 1); }

struct Chip {
  int number = 0;
  std::size_t broken_elements = 0;
  Estimate drop;
};

// The config's own chip, and those after it.
std::vector<Chip> measure_chips(Evaluator& evaluator, const Config& config, int chips,
                                const Monitor& monitor);

// The share of the chips whose measured drop is allowed.
Estimate yield_of(std::span<const Chip> chips, double allowed_drop);

}  // namespace abft
