#pragma once

#include <string>
#include <vector>

namespace abft {

// Each value is a class index, or an index into `names` where the data name their classes.
struct Labels {
  std::vector<int> values;
  std::vector<std::string> names;  // Sorted.

  static Labels from_names(const std::vector<std::string>& name_of_each_image);
};

struct Classes {
  int count = 0;
  std::vector<std::string> names;  // Empty where the model does not say.
};

// The model's class for each image. Names are tried as the model's own, as numbers, as ImageNet
// synsets, and last in sorted order, as torchvision's ImageFolder numbers them.
std::vector<int> resolve_labels(const Labels& labels, const Classes& classes);

}  // namespace abft
