#include "engine/data/sample_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "engine/common/csv.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/array.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"

namespace abft {
namespace {

using Row = CsvReader::Row;

constexpr int kSampleRowsSearched = 20;

// Where commas do not part the cells, they may stand for decimal points.
std::optional<double> number_in(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return to_number(cell);
}

struct SampleLayout {
  char separator = ',';
  Row header;
  Row first;
  std::size_t numbers = 0;
};

std::size_t numbers_in(const Row& row) {
  return std::ranges::count_if(row.cells,
                               [](const std::string& cell) { return number_in(cell).has_value(); });
}

// pandas heads its columns 0, 1, 2 and so on, where they have no names.
bool counts_columns(const Row& row) {
  std::size_t next = 0;
  for (const std::string& cell : row.cells) {
    if (number_in(cell) && cell != std::to_string(next++)) return false;
  }
  return next > 3;
}

// The first row of samples is mostly numbers. A row of units may lie between it and the header.
SampleLayout find_sample_layout(std::string_view text, char separator) {
  CsvReader reader(text, separator);
  SampleLayout layout{separator};
  for (int row = 0; row < kSampleRowsSearched && reader.next(layout.first); ++row) {
    const std::vector<std::string>& cells = layout.first.cells;
    const std::size_t numbers = numbers_in(layout.first);
    const std::size_t words = cells.size() - numbers - std::ranges::count(cells, "");
    const bool is_under_header = layout.header.cells.size() == cells.size();
    if (std::ranges::any_of(cells, has_image_extension)) break;
    if (numbers >= std::max<std::size_t>(words, 2) && (is_under_header || !counts_columns(layout.first))) {
      layout.numbers = numbers;
      break;
    }
    if (!is_under_header) layout.header = layout.first;
    if (column_headed_as_labels(headings_in(layout.first)) || std::ranges::count(layout.header.cells, "") > 1)
      layout.header = layout.first;
  }
  if (layout.header.cells.size() != layout.first.cells.size()) layout.header = {};
  return layout;
}

// A spreadsheet's error, such as #N/A, starts a row of samples and no comment.
bool is_a_sample(const Row& row, const SampleLayout& layout) {
  const bool is_comment =
      row.cells[0].starts_with('#') && numbers_in(row) + 2 < std::max<std::size_t>(layout.numbers, 3);
  return row.line >= layout.first.line && !is_comment;
}

struct Columns {
  std::optional<std::size_t> label;
  std::vector<std::size_t> values;
};

// A column without any number in its first rows holds the labels, or else remarks.
Columns columns_of(std::string_view text, const SampleLayout& layout) {
  std::vector<bool> has_number(layout.first.cells.size());
  CsvReader reader(text, layout.separator);
  for (Row row; reader.next(row) && row.line < layout.first.line + kSampleRowsSearched;) {
    if (!is_a_sample(row, layout)) continue;
    for (std::size_t column = 0; column < has_number.size(); ++column)
      has_number[column] = has_number[column] || number_in(row.cell(column));
  }
  const std::vector<std::string> headings = headings_in(layout.header);
  Columns columns{column_headed_as_labels(headings)};
  std::vector<std::size_t> of_words;
  for (std::size_t column = 0; column < has_number.size(); ++column) {
    const bool is_id =
        !headings.empty() && numbers_rows(headings[column]) && (column == 0 || !headings[column].empty());
    if (column == columns.label || is_id) continue;
    if (has_number[column]) columns.values.push_back(column);
    if (!has_number[column] && !layout.first.cells[column].empty()) of_words.push_back(column);
  }
  if (!columns.label && of_words.size() > 1) refuse_two_label_columns(of_words);
  if (!columns.label && of_words.size() == 1) columns.label = of_words.front();
  return columns;
}

}  // namespace

std::string bare_heading(std::string_view heading) {
  std::string bare = lower_case(heading);
  std::erase_if(bare, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; });
  return bare;
}

std::vector<std::string> headings_in(const CsvReader::Row& header) {
  std::vector<std::string> headings(header.cells.size());
  std::ranges::transform(header.cells, headings.begin(), bare_heading);
  return headings;
}

void refuse_two_label_columns(const std::vector<std::size_t>& columns) {
  throw InputError(
      fmt::format("could have its labels in column {} or {}. Put the heading \"label\" above the right one.",
                  columns[0] + 1, columns[1] + 1));
}

bool numbers_rows(const std::string& bare) {
  return bare.empty() || bare == "id" || bare == "index" || bare == "indexlevel0" || bare == "unnamed0";
}

std::optional<std::size_t> column_headed_as_labels(const std::vector<std::string>& bare_headings) {
  for (const char* name :
       {"label", "labels", "truelabel", "finelabel", "labelid", "classid", "classindex", "class", "target"}) {
    if (const auto found = std::ranges::find(bare_headings, name); found != bare_headings.end())
      return found - bare_headings.begin();
  }
  // Beside an x, it is a coordinate.
  const auto y = std::ranges::find(bare_headings, "y");
  if (y == bare_headings.end() || std::ranges::count(bare_headings, "x") > 0) return std::nullopt;
  return y - bare_headings.begin();
}

// "3", "03", "3.0" and a spreadsheet's "3,00" are one label.
std::string label_name(const std::string& cell) {
  const std::size_t comma = cell.find(',');
  const bool zero_decimals =
      comma != std::string::npos && (cell.substr(comma) == ",0" || cell.substr(comma) == ",00");
  const auto number = to_number(zero_decimals ? cell.substr(0, comma) : cell);
  return number ? exact_text(*number) : cell;
}

void label_rows(Dataset& data, std::vector<std::string> labels) {
  // The hub marks a test split's hidden labels so.
  if (std::ranges::count(labels, "-1") == data.size) labels.clear();
  const auto fraction = std::ranges::find_if(labels, [](const std::string& label) {
    const double number = number_in(label).value_or(0);
    return number != std::floor(number);
  });
  if (fraction == labels.end()) return deal_out(data, Labels::from_names(labels, Labels::Origin::table));
  data.labels.not_classes =
      "has the label " + in_quotes(*fraction) + ", which is no whole number. Correct it.";
}

Dataset from_rows(std::span<const float> values, std::vector<std::int64_t> shape,
                  const std::vector<std::string>& labels) {
  Dataset data = from_arrays(array_of(values, std::move(shape)), std::nullopt);
  label_rows(data, labels);
  return data;
}

std::optional<Dataset> read_sample_table(std::string_view text, std::size_t fewest_numbers,
                                         const Monitor& monitor) {
  SampleLayout layout;
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    if (layout.numbers == 0) layout = find_sample_layout(text, separator);
  }
  if (layout.numbers < fewest_numbers) return std::nullopt;
  const Columns columns = columns_of(text, layout);
  std::vector<float> values;
  std::vector<std::string> labels;
  std::int64_t rows = 0;
  CsvReader reader(text, layout.separator);
  for (Row row; reader.next(row);) {
    if (!is_a_sample(row, layout)) continue;
    monitor.check();
    ++rows;
    if (row.cells.size() > layout.first.cells.size() && !row.cells.back().empty())
      throw InputError(
          fmt::format("line {}: has more cells than the first row. Correct or remove it.", row.line));
    for (const std::size_t column : columns.values) {
      const std::optional<double> number = number_in(row.cell(column));
      if (!number || !std::isfinite(static_cast<float>(*number))) {
        throw InputError(
            fmt::format("line {}: column {} has {} in place of a number. Correct or remove the row.",
                        row.line, column + 1, in_quotes(row.cell(column))));
      }
      values.push_back(static_cast<float>(*number));
    }
    if (columns.label && labels.emplace_back(label_name(row.cell(*columns.label))).empty())
      throw InputError(fmt::format("line {}: the label is missing. Add it or remove the row.", row.line));
  }
  return from_rows(values, {rows, std::ssize(columns.values)}, labels);
}

}  // namespace abft
