#include "engine/data/label_readings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/imagenet_synsets.h"

namespace abft {
namespace {

using Names = std::vector<std::string>;

constexpr int kNoClass = -1;

std::optional<int> as_number(const std::string& name) {
  const auto number = to_number(name);
  if (!number || !(std::fabs(*number) < 1e9) || *number != std::floor(*number)) return std::nullopt;
  return static_cast<int>(*number);
}

std::optional<int> as_synset(const std::string& name) {
  const int offset = lower_case(name).starts_with('n') ? as_number(name.substr(1)).value_or(0) : 0;
  const auto* found = std::ranges::lower_bound(kImagenetSynsets, offset);
  if (found == kImagenetSynsets.end() || *found != offset) return std::nullopt;
  return static_cast<int>(found - kImagenetSynsets.begin());
}

std::optional<std::vector<int>> read_all(const Names& names, std::optional<int> (*read)(const std::string&)) {
  std::vector<int> classes;
  for (const std::string& name : names) {
    const std::optional<int> found = read(name);
    if (!found) return std::nullopt;
    classes.push_back(*found);
  }
  return classes;
}

// A folder cannot be called "ship/boat", so case, spaces and punctuation are left out.
std::string bare(std::string_view name) {
  if (const auto number = to_number(name)) return exact_text(*number);
  std::string letters = lower_case(name);
  std::erase_if(letters, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; });
  return letters;
}

// The class that each name is, by the strictest spelling that fits. A name that fits two classes has none.
std::vector<int> own_classes(const Names& names, const Names& own) {
  std::array<std::map<std::string, std::set<int>>, 4> spellings;
  for (int index = 0; index < std::ssize(own); ++index) {
    spellings[0][own[index]].insert(index);
    spellings[1][lower_case(own[index])].insert(index);
    spellings[2][bare(own[index])].insert(index);
    for (const auto synonym : std::views::split(own[index], ','))
      spellings[3][bare({synonym.begin(), synonym.end()})].insert(index);
  }
  const auto class_of = [&](const std::string& name) {
    const std::array keys{name, lower_case(name), bare(name), bare(name)};
    for (std::size_t level = 0; level < keys.size(); ++level) {
      const auto found = spellings.at(level).find(keys.at(level));
      if (found != spellings.at(level).end() && !found->first.empty())
        return found->second.size() == 1 ? *found->second.begin() : kNoClass;
    }
    return kNoClass;
  };
  std::vector<int> classes(names.size());
  std::ranges::transform(names, classes.begin(), class_of);
  return classes;
}

// Sorts as timm does: without case, and with each run of digits as a number.
std::string natural_key(const std::string& name) {
  constexpr const char* kDigits = "0123456789";
  std::string key;
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t digits = std::min(name.find_first_of(kDigits, start), name.size());
    const std::size_t end = std::min(name.find_first_not_of(kDigits, digits), name.size());
    const std::size_t leading = std::min(name.find_first_not_of('0', digits), end);
    key += lower_case(name.substr(start, digits - start));
    if (end > digits) key += fmt::format("\1{:06}{}", end - leading, name.substr(leading, end - leading));
    start = end;
  }
  return key;
}

// A folder that is empty here may or may not have been a class in training. The number of classes tells.
std::vector<Reading> sorted_orders(const Labels& labels, int classes) {
  Names all = labels.names;
  if (std::ssize(all) != classes)
    all.insert(all.end(), labels.empty_folders.begin(), labels.empty_folders.end());
  if (std::ssize(all) != classes) return {};
  const auto numbered = [&](const char* order, auto key) {
    std::vector<int> sorted(all.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::stable_sort(sorted, {}, [&](int name) { return key(all[name]); });
    Reading reading{order, std::vector<int>(all.size())};
    for (int place = 0; place < classes; ++place) reading.classes[sorted[place]] = place;
    reading.classes.resize(labels.names.size());
    return reading;
  };
  return {numbered("torchvision", std::identity()), numbered("timm", natural_key)};
}

std::vector<Reading> as_numbers(const Labels& labels, const std::vector<int>& numbers, int classes,
                                bool or_sorted) {
  std::vector<Reading> readings = or_sorted ? sorted_orders(labels, classes) : std::vector<Reading>();
  const auto stray =
      std::ranges::find_if(numbers, [&](int number) { return number < 0 || number >= classes; });
  if (stray == numbers.end()) readings.insert(readings.begin(), {"numbers", numbers});
  if (!readings.empty()) return readings;
  if (const auto [lowest, highest] = std::ranges::minmax(numbers);
      or_sorted && lowest > 0 && highest == classes) {
    Reading from_one{"", numbers};
    for (int& number : from_one.classes) --number;
    return {from_one};
  }
  throw InputError(fmt::format(
      "has the label {}, but the model's classes are 0 to {}. Use data made for this model, with labels "
      "counted from 0, or list the labels in the model's order with --classes.",
      *stray, classes - 1));
}

std::vector<Reading> as_words(const Labels& labels, int classes) {
  // A stray word among numbers is a mistake, not one more class.
  const auto is_number = [](const std::string& name) { return as_number(name).has_value(); };
  if (std::ranges::count_if(labels.names, is_number) * 2 > std::ssize(labels.names)) {
    throw InputError("has the label " + in_quotes(*std::ranges::find_if_not(labels.names, is_number)) +
                     " among numbers. Give it a class number.");
  }
  std::vector<Reading> readings = sorted_orders(labels, classes);
  if (!readings.empty()) return readings;
  if (!labels.doubt.empty()) throw InputError(labels.doubt);
  throw InputError(
      fmt::format("names {} classes (the first is {}), but the model has {}, so the names cannot be matched "
                  "to it. List the "
                  "model's classes with --classes, or name the classes by their numbers, from 0.",
                  labels.names.size(), in_quotes(labels.names.front()), classes));
}

// The names that are the model's own keep their classes. The others may take those that are left, where a
// sorted order or elimination says which.
Readings around_own_names(const Labels& labels, const Classes& classes, std::vector<int> own,
                          bool may_infer) {
  Readings readings;
  Names strangers;
  for (int name = 0; name < std::ssize(own); ++name) {
    if (own[name] != kNoClass) continue;
    readings.unconfirmed.push_back(name);
    strangers.push_back(in_quotes(labels.names[name]));
  }
  std::vector<int> left;
  Names left_names;
  for (int index = 0; index < classes.count; ++index) {
    if (std::ranges::count(own, index) > 0) continue;
    left.push_back(index);
    left_names.push_back(in_quotes(classes.names[index]));
  }
  readings.doubt = fmt::format(
      "has labels that name no one class of the model: {}. Its classes with no label are: {}. Rename the "
      "labels, or "
      "list the model's classes in order with --classes.",
      brief_list(strangers), left.empty() ? "none" : brief_list(left_names));
  if (!may_infer) throw InputError(readings.doubt);
  readings.possible = sorted_orders(labels, classes.count);
  std::erase_if(readings.possible, [&](const Reading& reading) {
    return !std::ranges::equal(own, reading.classes,
                               [](int known, int sorted) { return known == kNoClass || known == sorted; });
  });
  if (readings.possible.empty() && strangers.size() == 1 && left.size() == 1) {
    own[readings.unconfirmed.front()] = left.front();
    readings.possible.push_back({"", own});
  }
  if (readings.possible.empty()) throw InputError(labels.doubt.empty() ? readings.doubt : labels.doubt);
  return readings;
}

Reading in_stated_order(const Labels& labels, int classes, const std::string& order) {
  const auto numbers = read_all(labels.names, as_number);
  if (order == "numbers" && numbers) return as_numbers(labels, *numbers, classes, false).front();
  for (const Reading& reading : sorted_orders(labels, classes)) {
    if (reading.order == order) return reading;
  }
  throw InputError(fmt::format(
      "does not fit --classes {}, which needs {}. List the model's classes by name instead.", order,
      order == "numbers" ? "numbers for labels" : "as many names as the model has classes"));
}

Readings all_readings(const Labels& labels, const Classes& classes, const ModelSource& source) {
  const auto only = [](Reading reading) { return Readings{{std::move(reading)}, {}, ""}; };
  const bool stated = source.names_classes();
  if (stated && classes.names.empty()) {
    throw InputError(fmt::format(
        "cannot be matched to the model: --classes does not list its {} classes. Give one name for each.",
        classes.count));
  }
  if (!stated && !source.classes.empty()) return only(in_stated_order(labels, classes.count, source.classes));

  const std::vector<int> own = own_classes(labels.names, classes.names);
  const bool all_own = std::ranges::count(own, kNoClass) == 0;
  if (all_own && (stated || labels.origin != Labels::Origin::array)) return only({"", own});
  const auto synsets = read_all(labels.names, as_synset);
  if (synsets && classes.count == std::ssize(kImagenetSynsets) && !stated) return only({"", *synsets});

  const auto numbers = read_all(labels.names, as_number);
  const bool in_folders = labels.origin == Labels::Origin::folders;
  if (stated) {
    // Numbers beside a list of words are places in that list.
    const bool places = numbers && std::ranges::none_of(classes.names, [](const std::string& name) {
                          return as_number(name).has_value();
                        });
    return places ? only(as_numbers(labels, *numbers, classes.count, false).front())
                  : around_own_names(labels, classes, own, false);
  }
  // transformers calls the classes so when nobody has named them.
  const bool has_names = !classes.names.empty() && classes.names.front() != "LABEL_0";
  if (has_names && !numbers) return around_own_names(labels, classes, own, true);
  Readings readings{
      numbers ? as_numbers(labels, *numbers, classes.count, in_folders) : as_words(labels, classes.count),
      {},
      labels.doubt};
  if (!labels.doubt.empty()) readings.unconfirmed.resize(labels.names.size());
  std::iota(readings.unconfirmed.begin(), readings.unconfirmed.end(), 0);
  return readings;
}

}  // namespace

Readings readings_of(const Labels& labels, const Classes& classes, const ModelSource& source) {
  Readings readings = all_readings(labels, classes, source);
  std::set<std::vector<int>> seen;
  std::erase_if(readings.possible,
                [&](const Reading& reading) { return !seen.insert(reading.classes).second; });
  return readings;
}

}  // namespace abft
