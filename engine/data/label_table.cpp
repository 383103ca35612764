#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/csv.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"

namespace abft {
namespace {

using Row = CsvReader::Row;

constexpr int kRowsSearched = 100;

std::optional<Path> find_file(const Path& folder, std::string name) {
  std::error_code error;
  if (is_regular_file(folder / name, error)) return folder / name;
  std::ranges::replace(name, '\\', '/');
  if (is_regular_file(folder / name, error)) return folder / name;
  return std::nullopt;
}

bool is_comment(const Row& row) {
  return row.cells[0].starts_with('#') && !has_image_extension(row.cells[0]);
}

// The table is recognised by its first cell that names a file, so titles and headers may be anything.
struct Layout {
  char separator;
  std::size_t path_column;
  Row first;
  Row header;
};

std::optional<Layout> find_layout(std::string_view text, char separator, const Path& folder) {
  CsvReader reader(text, separator);
  std::vector<Row> above;
  for (Row row; above.size() < kRowsSearched && reader.next(row); above.push_back(row)) {
    const auto path = std::ranges::find_if(
        row.cells, [&](const std::string& cell) { return find_file(folder, cell).has_value(); });
    if (path == row.cells.end()) continue;
    const auto column = static_cast<std::size_t>(path - row.cells.begin());
    // Rows that name a missing image are data too, and must not pass for titles.
    while (!above.empty() && has_image_extension(above.back().cell(column))) {
      row = above.back();
      above.pop_back();
    }
    std::erase_if(above, [&](const Row& other) {
      return other.cell(column).empty() || other.cells.size() < row.cells.size();
    });
    return Layout{separator, column, row, above.empty() ? Row() : above.back()};
  }
  return std::nullopt;
}

Layout find_layout(std::string_view text, const Path& folder) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    if (auto layout = find_layout(text, separator, folder)) return *layout;
  }
  throw InputError(fmt::format(
      "names no existing image in its first {} rows. Give a path and a label on each row, with paths "
      "relative to the table's folder.",
      kRowsSearched));
}

std::string heading_of(const Layout& layout, std::size_t column) {
  std::string heading = lower_case(layout.header.cell(column));
  std::erase_if(heading, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return heading;
}

std::optional<std::size_t> find_label_column(const Layout& layout) {
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < std::max(layout.first.cells.size(), layout.header.cells.size());
       ++column) {
    const std::string heading = heading_of(layout, column);
    const bool numbers_rows =
        !layout.header.cells.empty() && (heading.empty() || heading == "id" || heading == "index");
    const bool blank = heading.empty() && layout.first.cell(column).empty();
    if (column != layout.path_column && !numbers_rows && !blank) others.push_back(column);
  }
  for (const char* name :
       {"label", "labels", "truelabel", "labelid", "classid", "classindex", "class", "target"}) {
    for (const std::size_t column : others) {
      if (heading_of(layout, column) == name) return column;
    }
  }
  if (others.size() > 1) {
    throw InputError(fmt::format(
        "could have its labels in column {} or {}. Put the heading \"label\" above the right one.",
        others[0] + 1, others[1] + 1));
  }
  return others.empty() ? std::nullopt : std::optional(others[0]);
}

// "3", "03", "3.0" and a spreadsheet's "3,00" are one label.
std::string label_name(const std::string& cell) {
  const std::size_t comma = cell.find(',');
  const bool zero_decimals =
      comma != std::string::npos && (cell.substr(comma) == ",0" || cell.substr(comma) == ",00");
  const auto number = to_number(zero_decimals ? cell.substr(0, comma) : cell);
  return number ? exact_text(*number) : cell;
}

}  // namespace

Dataset open_label_table(const Path& path, const Monitor& monitor) {
  const std::string text = read_text(path, 512);
  const Path folder = path.parent_path();
  const Layout layout = find_layout(text, folder);
  const auto label_column = find_label_column(layout);

  std::vector<Path> files;
  std::vector<std::string> labels;
  CsvReader reader(text, layout.separator);
  for (Row row; reader.next(row);) {
    if (row.line < layout.first.line || is_comment(row) || row.cells == layout.header.cells) continue;
    monitor.check();
    const std::string name = row.cell(layout.path_column);
    const auto file = find_file(folder, name);
    if (!file)
      throw InputError(fmt::format("line {}: there is no image {}. Correct or remove the row.", row.line,
                                   in_quotes(name)));
    files.push_back(*file);
    if (!label_column) continue;
    labels.push_back(label_name(row.cell(*label_column)));
    if (labels.back().empty())
      throw InputError(fmt::format("line {}: the label is missing. Add it or remove the row.", row.line));
  }
  return from_image_files(std::move(files), Labels::from_names(labels, Labels::Origin::table));
}

}  // namespace abft
