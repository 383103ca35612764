#include "engine/data/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/imagenet_synsets.h"

namespace abft {
namespace {

using Mapping = std::optional<std::vector<int>>;

template <class Lookup>
Mapping map_all(const std::vector<std::string>& names, Lookup lookup) {
  std::vector<int> classes;
  for (const std::string& name : names) {
    const std::optional<int> found = lookup(lower_case(name));
    if (!found) return std::nullopt;
    classes.push_back(*found);
  }
  return classes;
}

std::optional<int> as_index(const std::string& name) {
  const auto number = to_number(name);
  if (!number || !(std::fabs(*number) < 1e9) || *number != std::floor(*number)) return std::nullopt;
  return static_cast<int>(*number);
}

std::optional<int> as_synset(const std::string& name) {
  const int offset = name.starts_with('n') ? as_index(name.substr(1)).value_or(0) : 0;
  const auto* found = std::ranges::lower_bound(kImagenetSynsets, offset);
  if (found == kImagenetSynsets.end() || *found != offset) return std::nullopt;
  return static_cast<int>(found - kImagenetSynsets.begin());
}

std::vector<int> classes_of(const std::vector<std::string>& names, const Classes& classes) {
  std::map<std::string, int> own;
  for (int index = 0; const std::string& name : classes.names) own.emplace(lower_case(name), index++);
  const auto as_own = [&](const std::string& name) {
    return own.contains(name) ? std::optional(own[name]) : std::nullopt;
  };
  if (const Mapping mapping = map_all(names, as_own)) return *mapping;
  if (const Mapping mapping = map_all(names, as_index)) return *mapping;
  if (const Mapping mapping = map_all(names, as_synset);
      mapping && classes.count == std::ssize(kImagenetSynsets)) {
    return *mapping;
  }
  // A stray word among numbers is a mistake, not one more class.
  const auto word =
      std::ranges::find_if_not(names, [](const std::string& name) { return as_index(name).has_value(); });
  if (std::ranges::count_if(names, [](const std::string& name) { return as_index(name).has_value(); }) * 2 >
      std::ssize(names)) {
    throw InputError("has the label " + in_quotes(*word) + " among numbers. Give it a class number.");
  }
  if (std::ssize(names) != classes.count) {
    throw InputError(
        fmt::format("names {} classes (the first is {}), but the model has {}, so the names cannot be "
                    "matched to it. Name "
                    "the classes by their numbers, from 0.",
                    names.size(), in_quotes(names.front()), classes.count));
  }
  std::vector<int> sorted(names.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  return sorted;
}

}  // namespace

Labels Labels::from_names(const std::vector<std::string>& name_of_each_image) {
  const std::set<std::string> distinct(name_of_each_image.begin(), name_of_each_image.end());
  Labels labels{{}, {distinct.begin(), distinct.end()}};
  for (const std::string& name : name_of_each_image) {
    labels.values.push_back(
        static_cast<int>(std::ranges::lower_bound(labels.names, name) - labels.names.begin()));
  }
  return labels;
}

std::vector<int> resolve_labels(const Labels& labels, const Classes& classes) {
  std::vector<int> resolved = labels.values;
  if (!labels.names.empty()) {
    const std::vector<int> class_of_name = classes_of(labels.names, classes);
    for (int& label : resolved) label = class_of_name[label];
  }
  for (const int label : resolved) {
    if (label >= 0 && label < classes.count) continue;
    throw InputError(fmt::format(
        "has the label {}, but the model's classes are 0 to {}. Use data made for this model, with labels "
        "counted from 0.",
        label, classes.count - 1));
  }
  return resolved;
}

}  // namespace abft
