#include "engine/data/labels.h"

#include <algorithm>
#include <set>

namespace abft {
namespace {

// Fills in the values, and returns the distinct labels that they index.
template <class Label>
std::vector<Label> index_into_distinct(const std::vector<Label>& of_each_image, std::vector<int>& values) {
  const std::set<Label> distinct(of_each_image.begin(), of_each_image.end());
  std::vector<Label> sorted(distinct.begin(), distinct.end());
  for (const Label& label : of_each_image)
    values.push_back(static_cast<int>(std::ranges::lower_bound(sorted, label) - sorted.begin()));
  return sorted;
}

}  // namespace

Labels Labels::from_names(const std::vector<std::string>& name_of_each_image, Origin origin) {
  Labels labels;
  labels.origin = origin;
  labels.names = index_into_distinct(name_of_each_image, labels.values);
  return labels;
}

Labels Labels::named() const {
  if (origin != Origin::array) return *this;
  Labels labels;
  for (const int number : index_into_distinct(values, labels.values))
    labels.names.push_back(std::to_string(number));
  return labels;
}

}  // namespace abft
