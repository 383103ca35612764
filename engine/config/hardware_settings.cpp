#include "engine/config/hardware_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/json_object.h"
#include "engine/config/values.h"
#include "engine/hardware/number_table.h"

namespace abft {
namespace {

constexpr auto kDataflowNames = std::to_array<std::string_view>({"ws", "os", "is"});
constexpr auto kCostNames = std::to_array<std::string_view>({"operations", "cycles", "energy"});
constexpr double kHighestBrokenRate = 0.5;

using Given = const Hardware&;
using Changed = Hardware&;
using Text = std::string_view;

// Those that are not empty.
std::vector<std::string> words_in(Text text, Text separators) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) words.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

void set_array(Changed hardware, Text text) {
  std::vector<std::string> sides = words_in(text, "xX×*, ");
  const bool is_none = sides.empty() ? trim(text).empty() : lower_case(trim(text)) == "none";
  if (!is_none && sides.size() != 2)
    throw InputError(in_quotes(text) + " is not an array's size. Give ROWSxCOLUMNS, such as 32x32.");
  const auto side = [&](int index) {
    return is_none ? 0 : static_cast<int>(parse_whole_number(sides[index], 1, Hardware::kLongestSide));
  };
  hardware.array = {side(0), side(1), is_none ? SystolicArray().dataflow : hardware.array.dataflow};
}

void set_broken(Changed hardware, Text text) {
  const std::vector<std::string> numbers =
      words_in(lower_case(trim(text)) == "none" ? "" : text, ",; \t()[]");
  if (numbers.size() % 2 != 0)
    throw InputError(in_quotes(text) + " is not a list of elements. Give ROW,COLUMN for each, such as 3,5.");
  const auto number = [&](std::size_t index) {
    return static_cast<int>(parse_whole_number(numbers[index], 0, Hardware::kLongestSide - 1));
  };
  hardware.broken.clear();
  for (std::size_t index = 0; index < numbers.size(); index += 2)
    hardware.broken.emplace(number(index), number(index + 1));
}

std::string broken_text(Given hardware) {
  std::string text;
  for (const auto& [row, column] : hardware.broken)
    text += fmt::format("{}{},{}", text.empty() ? "" : " ", row, column);
  return text;
}

void set_broken_rate(Changed hardware, Text text) {
  hardware.broken_rate = trim(text).empty() ? 0 : parse_share(text);
  if (hardware.broken_rate > kHighestBrokenRate)
    throw InputError(in_quotes(text) + " would break most of the array. Give up to 50%.");
}

void set_energies(Changed hardware, Text text) {
  hardware.own_energies.clear();
  for (const std::string& row : words_in(text, ",; ")) {
    const std::vector<std::string> cells = words_in(row, "=/");
    if (cells.size() != 3)
      throw InputError(in_quotes(row) + " is not a format's energies. Give them as in int8=0.03/0.2.");
    set_energy(hardware.own_energies, cells[0], cells[1], cells[2]);
  }
}

std::string energies_text(Given hardware) {
  std::string text;
  for (const auto& [format, own] : hardware.own_energies)
    text += fmt::format("{}{}={}/{}", text.empty() ? "" : ",", format, exact_text(own.addition),
                        exact_text(own.multiplication));
  return text;
}

EnergyTable energies_in(const Json& json) {
  require_object(json);
  EnergyTable table;
  for (const auto& row : json.items()) {
    within(in_quotes(row.key()), [&] {
      std::string addition;
      std::string multiplication;
      read_object(row.value(),
                  {{"addition", [&](const Json& value) { addition = as_text(value); }},
                   {"multiplication", [&](const Json& value) { multiplication = as_text(value); }}});
      set_energy(table, row.key(), addition, multiplication);
    });
  }
  return table;
}

// A list, such as of elements, reads as its numbers in a row.
std::string flat_text(const Json& value) {
  if (!value.is_array()) return as_text(value);
  std::string text;
  for (const Json& part : value) text += flat_text(part) + ' ';
  return text;
}

}  // namespace

std::string HardwareSetting::key() const {
  std::string name = option;
  std::ranges::replace(name, '-', '_');
  return name;
}

const std::vector<HardwareSetting>& hardware_settings() {
  static const std::vector<HardwareSetting> kSettings{
      {"array",
       "ROWSxCOLUMNS",
       "Array",
       "The systolic array, such as 32x32. Costs then come in cycles and energy too",
       {},
       [](Given in) {
         return in.array.exists() ? fmt::format("{}x{}", in.array.rows, in.array.columns) : "";
       },
       set_array},
      {"dataflow",
       "NAME",
       "Dataflow",
       "What stays in each element: ws (default) the weights, os the outputs, is the inputs",
       {kDataflowNames.begin(), kDataflowNames.end()},
       [](Given in) { return name_in(kDataflowNames, in.array.dataflow); },
       [](Changed out, Text text) {
         out.array.dataflow = parse_name<Dataflow>(text, kDataflowNames, "a dataflow");
       }},
      {"broken-pe",
       "ROW,COLUMN",
       "Broken elements",
       "Each as ROW,COLUMN, from 0. The fault is permanent, in all the chosen bits of that element's running "
       "sum",
       {},
       broken_text,
       set_broken},
      {"broken-rate",
       "P",
       "Rate of broken ones",
       "The chance that each element is broken, such as 0.1%",
       {},
       [](Given in) { return in.broken_rate > 0 ? exact_text(in.broken_rate) : ""; },
       set_broken_rate},
      {"chip",
       "N",
       "Chip",
       "Which chip is drawn at that rate (default 1)",
       {},
       [](Given in) { return std::to_string(in.chip); },
       [](Changed out, Text text) {
         out.chip = static_cast<int>(parse_whole_number(text, 1, Hardware::kMostChips));
       }},
      {"energy",
       "TABLE",
       "Energies",
       "Picojoules for an addition and a multiplication, as in int8=0.03/0.2,int32=0.1/3.1, or a CSV file of "
       "them",
       {},
       energies_text,
       set_energies},
      {"minimise",
       "NAME",
       "The tuner minimises",
       "The overhead that is tuned for: operations (default), cycles or energy",
       {kCostNames.begin(), kCostNames.end()},
       [](Given in) { return text_of(in.minimised); },
       [](Changed out, Text text) { out.minimised = parse_name<CostKind>(text, kCostNames, "a cost"); }}};
  return kSettings;
}

const HardwareSetting& hardware_setting(std::string_view option) {
  return *std::ranges::find(hardware_settings(), option, &HardwareSetting::option);
}

std::string text_of(CostKind kind) { return name_in(kCostNames, kind); }

std::string text_of(const SystolicArray& array) {
  return fmt::format("{}×{} {}", array.rows, array.columns, name_in(kDataflowNames, array.dataflow));
}

int block_for(const SystolicArray& array) {
  if (!array.exists()) throw InputError("needs an array. Give its size, as in --array 32x32.");
  return array.keeps_outputs() ? std::min(array.rows, array.columns) : array.columns;
}

Hardware hardware_in(const Json& json) {
  Hardware hardware;
  Readers readers;
  for (const HardwareSetting& setting : hardware_settings())
    readers[setting.key()] = [&](const Json& value) { setting.set(hardware, flat_text(value)); };
  readers["energy"] = [&](const Json& value) { hardware.own_energies = energies_in(value); };
  read_object(json, readers);
  hardware.check();
  return hardware;
}

OrderedJson to_json(const Hardware& hardware) {
  OrderedJson json;
  for (const HardwareSetting& setting : hardware_settings()) {
    if (!setting.is_set_in(hardware) && (setting.option != "dataflow" || !hardware.array.exists())) continue;
    const std::string text = setting.get(hardware);
    json[setting.key()] = to_number(text) ? OrderedJson::parse(text) : OrderedJson(text);
  }
  if (!hardware.broken.empty()) json["broken_pe"] = hardware.broken;
  if (!json.contains("energy")) return json;
  OrderedJson& energies = json["energy"] = OrderedJson::object();
  for (const auto& [format, own] : hardware.own_energies)
    energies[format] = {{"addition", own.addition}, {"multiplication", own.multiplication}};
  return json;
}

}  // namespace abft
