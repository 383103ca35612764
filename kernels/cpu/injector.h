#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <vector>

#include "kernels/cpu/lone_faults.h"

namespace abft {

// Draws a batch's faults and applies them.
class Injector {
 public:
  // Returns the faults that stay in stored weights, valid until the next call.
  SortedPlaces inject(const LayerJob& job);

 private:
  void sort_from(std::size_t first);

  hwy::Sorter sort_;
  LoneFaults lone_faults_;
  std::vector<Count> places_;
};

}  // namespace abft
