// Reads a table of texts and labels. Published ones often quote nothing, and then have stray quotes in their
// texts, so a table is tried both with and without quoting.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/common/csv.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/sample_table.h"
#include "engine/data/text_rows.h"

namespace abft {
namespace {

using Row = CsvReader::Row;

constexpr int kMostTitleRows = 10;
constexpr int kTextRowsSearched = 1000;
constexpr char kNoSeparator = '\n';

// One way to read the text, and how well it fits.
struct TextReading {
  char separator = kNoSeparator;
  CsvReader::Quotes quotes = CsvReader::Quotes::literal;
  std::size_t width = 1;  // Of most rows.
  int first_line = 0;     // Below any titles.
  int fitting = 0;
  int misfits = 0;
  int first_misfit = 0;
  bool has_stray_quotes = false;

  CsvReader reader(std::string_view text) const { return {text, separator, quotes}; }
};

// Spreadsheets pad short rows with empty cells.
std::size_t width_of(const Row& row) {
  std::size_t width = row.cells.size();
  while (width > 0 && row.cells[width - 1].empty()) --width;
  return width;
}

TextReading try_reading(std::string_view text, char separator, CsvReader::Quotes quotes) {
  TextReading reading{separator, quotes};
  std::vector<std::pair<int, std::size_t>> widths;
  std::map<std::size_t, int> rows_by_width;
  CsvReader reader = reading.reader(text);
  for (Row row; reader.next(row);) ++rows_by_width[widths.emplace_back(row.line, width_of(row)).second];
  reading.has_stray_quotes = reader.met_stray_quotes();
  if (widths.empty()) throw InputError("has no text. Give at least one row.");
  reading.width = std::ranges::max_element(rows_by_width, {}, [](const auto& entry) {
                    return std::pair(entry.second, entry.first);
                  })->first;
  for (int titles = 0; const auto& [line, width] : widths) {
    const bool is_title = reading.fitting == 0 && width < reading.width && titles++ < kMostTitleRows;
    if (is_title) continue;
    if (reading.first_line == 0) reading.first_line = line;
    ++(width == reading.width ? reading.fitting : reading.misfits);
    if (reading.misfits == 1 && reading.first_misfit == 0) reading.first_misfit = line;
  }
  return reading;
}

// A stray quote swallows the rows after it, so the reading with more rows is the right one.
TextReading best_reading(std::string_view text, char separator) {
  const TextReading quoted = try_reading(text, separator, CsvReader::Quotes::enclose);
  const TextReading literal = try_reading(text, separator, CsvReader::Quotes::literal);
  const auto merit = [](const TextReading& one) {
    return std::tuple(one.width > 1, one.misfits == 0, one.fitting, !one.has_stray_quotes);
  };
  return merit(literal) > merit(quoted) ? literal : quoted;
}

std::vector<ColumnFacts> facts_of(std::span<const Row> rows, std::size_t width) {
  std::vector<ColumnFacts> columns(width);
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < width; ++column) {
      const std::string cell = row.cell(column);
      if (!to_number(label_name(cell)))
        columns[column].mean_length += static_cast<double>(cell.size()) / static_cast<double>(rows.size());
    }
  }
  return columns;
}

std::vector<Row> first_rows(std::string_view text, const TextReading& reading) {
  std::vector<Row> rows;
  CsvReader reader = reading.reader(text);
  for (Row row; rows.size() < kTextRowsSearched && reader.next(row);) {
    if (row.line >= reading.first_line && width_of(row) == reading.width) rows.push_back(row);
  }
  return rows;
}

// Prose has commas too, but no column of numbers or of words that repeat.
bool is_a_table(std::string_view text, const TextReading& reading) {
  if (reading.width < 2 || reading.misfits > reading.fitting * 3) return false;
  const std::vector<Row> rows = first_rows(text, reading);
  if (reading.separator == '\t' || std::ranges::any_of(rows.front().cells, is_heading_of_text_or_labels))
    return true;
  for (std::size_t column = 0; column < reading.width; ++column) {
    std::map<std::string, int> kinds;
    for (const Row& row : rows) ++kinds[to_number(label_name(row.cell(column))) ? "" : row.cell(column)];
    if (kinds.size() * 2 <= rows.size() || (kinds.size() == 1 && kinds.contains(""))) return true;
  }
  return false;
}

TextReading choose_reading(std::string_view text, bool is_csv) {
  std::optional<TextReading> flawed;
  for (const char separator : {'\t', ';', '|', ','}) {
    const TextReading reading = best_reading(text, separator);
    if (!is_a_table(text, reading)) continue;
    if (reading.misfits == 0) return reading;
    if (!flawed || reading.fitting > flawed->fitting) flawed = reading;
  }
  if (flawed) {
    throw InputError(
        fmt::format("line {}: does not have the {} cells of the other rows. Add what is missing, or put its "
                    "text in quotes.",
                    flawed->first_misfit, flawed->width));
  }
  return try_reading(text, kNoSeparator, is_csv ? CsvReader::Quotes::enclose : CsvReader::Quotes::literal);
}

// A header has a known name in it, or a word above a column of numbers.
bool starts_with_header(std::span<const Row> rows, const std::vector<ColumnFacts>& below) {
  for (std::size_t column = 0; column < below.size() && rows.size() > 1; ++column) {
    const std::string cell = rows.front().cell(column);
    if (is_heading_of_text_or_labels(cell) ||
        (below[column].mean_length == 0 && !to_number(label_name(cell))))
      return true;
  }
  return false;
}

}  // namespace

void read_text_table(const Path& path, const VisitText& visit) {
  const std::string text = read_text(path, 512);
  const TextReading reading = choose_reading(text, extension_of(path) == ".csv");
  const std::vector<Row> rows = first_rows(text, reading);
  std::vector<ColumnFacts> facts = facts_of(std::span(rows).subspan(rows.size() > 1 ? 1 : 0), reading.width);
  const bool has_header = starts_with_header(rows, facts);
  for (std::size_t column = 0; has_header && column < facts.size(); ++column)
    facts[column].heading = rows.front().cell(column);
  const TextColumns columns = text_columns_among(facts);
  CsvReader reader = reading.reader(text);
  for (Row row; reader.next(row);) {
    if (row.line < reading.first_line || (has_header && row.cells == rows.front().cells)) continue;
    within(fmt::format("line {}", row.line), [&] {
      visit(row.cell(columns.text),
            columns.label ? std::optional(label_name(row.cell(*columns.label))) : std::nullopt);
    });
  }
}

}  // namespace abft
