#include "engine/hardware/number_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "engine/common/csv.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr int kLargestMiB = 1;
constexpr std::size_t kMostRows = 1000;
constexpr std::size_t kLongestHeading = 200;
constexpr double kHighestVolts = 20;
constexpr double kMostPicojoules = 1e6;

using Row = CsvReader::Row;

// A cell that has been split off can hold a comma only as its decimal point.
std::string with_decimal_point(std::string_view cell) {
  std::string text(trim(cell));
  std::ranges::replace(text, ',', '.');
  return text;
}

std::string without_unit(std::string_view cell, std::string_view unit) {
  const std::string text = lower_case(with_decimal_point(cell));
  return std::string(
      trim(std::string_view(text).substr(0, text.size() - (text.ends_with(unit) ? unit.size() : 0))));
}

bool is_a_number(const std::string& cell) {
  return std::ranges::any_of(std::array{"v", "mv", "pj"}, [&](const char* unit) {
    return to_number(without_unit(cell, unit)).has_value();
  });
}

Index numbers_in(const Row& row) { return std::ranges::count_if(row.cells, is_a_number); }

// The rows from the first that has a number, and the headings above it.
struct Table {
  Row headings;
  std::vector<Row> rows;

  // The column whose heading matches, or else the usual one.
  std::size_t column(const char* pattern, std::size_t usual) const {
    const std::regex wanted(pattern, std::regex::icase);
    const auto matches = [&](const std::string& cell) {
      return std::regex_search(cell.substr(0, kLongestHeading), wanted);
    };
    if (std::ranges::count_if(headings.cells, matches) > 1)
      throw InputError(fmt::format("line {}: has several headings like {}. Keep one of those columns.",
                                   headings.line, in_quotes(*std::ranges::find_if(headings.cells, matches))));
    const auto found = std::ranges::find_if(headings.cells, matches);
    if (found != headings.cells.end()) return found - headings.cells.begin();
    if (numbers_in(rows.front()) > 2)
      throw InputError(fmt::format(
          "line {}: has more than two numbers, and no headings that say which is which. Add headings, "
          "and quote numbers that have a decimal comma.",
          rows.front().line));
    return usual;
  }
};

Table table_in(std::string_view text, char separator) {
  Table table;
  CsvReader reader(text, separator);
  for (Row row; reader.next(row);) {
    if (separator == ' ') std::erase(row.cells, "");
    if (row.cells.front().starts_with('#')) continue;
    // A row with one bad cell must not pass for headings, but a title may well hold a number.
    const bool is_title = numbers_in(row) == 1 && table.headings.cells.empty() && row.cells.size() != 2 &&
                          row.cells.size() != 3;
    if (table.rows.empty() && (numbers_in(row) == 0 || is_title)) {
      table.headings = row;
    } else {
      table.rows.push_back(row);
    }
  }
  return std::ranges::any_of(table.rows, [](const Row& row) { return numbers_in(row) > 1; }) ? table
                                                                                             : Table();
}

// A semicolon comes before the comma, which may then be a decimal one.
Table read_table(const Path& path, const char* columns) {
  const std::string text = read_text(path, kLargestMiB);
  Table table;
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    if (table.rows.empty()) table = table_in(text, separator);
  }
  if (table.rows.empty())
    throw InputError(fmt::format("has no row of numbers. Give the columns {}.", columns));
  if (table.rows.size() > kMostRows) throw InputError("has more than 1,000 rows. Give fewer.");
  const auto filled = [](const Row& row) {
    return std::ranges::count_if(row.cells, [](const std::string& cell) { return !cell.empty(); });
  };
  // A title is no heading.
  if (filled(table.headings) < 2) table.headings = {};
  if (!table.headings.cells.empty() && table.rows.front().cells.size() > table.headings.cells.size() &&
      filled(table.rows.front()) > filled(table.headings))
    throw InputError(
        fmt::format("line {}: has more cells than there are headings. Quote numbers that have a "
                    "decimal comma, or give each column a heading.",
                    table.rows.front().line));
  return table;
}

double volts_in(const std::string& cell, bool column_is_in_millivolts) {
  const bool in_millivolts = column_is_in_millivolts || lower_case(cell).ends_with("mv");
  const double volts =
      to_number(without_unit(without_unit(cell, "mv"), "v")).value_or(0) / (in_millivolts ? 1000 : 1);
  if (volts > 0 && volts <= kHighestVolts) return volts;
  throw InputError(in_quotes(cell) + " is not a voltage. Give volts up to 20, or put mV in the heading.");
}

double picojoules_in(std::string_view cell) {
  const double energy = to_number(without_unit(cell, "pj")).value_or(0);
  if (energy > 0 && energy <= kMostPicojoules) return energy;
  throw InputError(in_quotes(cell) + " is not an energy. Give picojoules above 0, such as 0.2.");
}

}  // namespace

std::vector<SupplyLevel> read_supply_levels(const Path& path) {
  return within(path, [&] {
    const Table table = read_table(path, "voltage and BER");
    const std::size_t of_volts = table.column(R"(volt|supply|vdd|vcc|^m?v$)", 0);
    const std::size_t of_ber = table.column(R"(\bber\b|error|rate)", of_volts == 0 ? 1 : 0);
    const bool in_millivolts = std::regex_search(table.headings.cell(of_volts).substr(0, kLongestHeading),
                                                 std::regex(R"((\b|_)(mv\b|millivolt))", std::regex::icase));
    std::map<double, double, std::greater<>> levels;
    for (const Row& row : table.rows) {
      within(fmt::format("line {}", row.line), [&] {
        const double volts = volts_in(row.cell(of_volts), in_millivolts);
        if (!levels.emplace(volts, parse_ber(with_decimal_point(row.cell(of_ber)))).second)
          throw InputError(fmt::format("has {} V a second time. Keep one.", exact_text(volts)));
      });
    }
    if (levels.size() < 2) throw InputError("has one voltage. Give the nominal one, and some below it.");
    std::vector<SupplyLevel> sorted;
    sorted.reserve(levels.size());
    for (const auto& [volts, ber] : levels) sorted.push_back({volts, ber});
    return sorted;
  });
}

EnergyTable read_energy_table(const Path& path) {
  return within(path, [&] {
    const Table table = read_table(path, "format, addition and multiplication");
    const std::size_t of_format = table.column("format|type|precision", 0);
    const std::size_t of_addition = table.column("add", 1);
    const std::size_t of_multiplication = table.column("mul", 2);
    EnergyTable energies;
    std::set<std::string> formats;
    for (const Row& row : table.rows) {
      within(fmt::format("line {}", row.line), [&] {
        if (!formats.insert(lower_case(row.cell(of_format))).second)
          throw InputError("has " + in_quotes(row.cell(of_format)) + " a second time. Keep one.");
        set_energy(energies, row.cell(of_format), row.cell(of_addition), row.cell(of_multiplication));
      });
    }
    return energies;
  });
}

void set_energy(EnergyTable& table, std::string_view format, std::string_view addition,
                std::string_view multiplication) {
  const std::string name = lower_case(trim(format)) == "int32" ? "int32" : text_of(parse_format(format));
  table[name] = {picojoules_in(addition), picojoules_in(multiplication)};
  if (usual_energies().contains(name) && usual_energies().at(name) == table[name]) table.erase(name);
}

}  // namespace abft
