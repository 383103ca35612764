#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/common/csv.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"
#include "engine/data/image_finder.h"
#include "engine/data/sample_table.h"

namespace abft {
namespace {

using Row = CsvReader::Row;

constexpr int kRowsSearched = 100;

bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }

// Such as n01443537. In ImageNet's tables, the boxes around the object follow it.
bool starts_with_synset(std::string_view cell) {
  const std::string_view word = cell.substr(0, cell.find(' '));
  return word.size() == 9 && word[0] == 'n' && std::ranges::all_of(word.substr(1), is_digit);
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

std::optional<Layout> find_layout(std::string_view text, char separator, const ImageFinder& images) {
  CsvReader reader(text, separator);
  std::vector<Row> above;
  for (Row row; above.size() < kRowsSearched && reader.next(row); above.push_back(row)) {
    // Where images are named by numbers, a label may look like one's id.
    const std::optional<std::size_t> labels = above.empty() || !images.searches()
                                                  ? std::nullopt
                                                  : column_headed_as_labels(headings_in(above.back()));
    std::size_t column = 0;
    while (column < row.cells.size() && (column == labels || !images.find(row.cells[column]))) ++column;
    if (column == row.cells.size()) continue;
    // Rows that name a missing image are data too, and must not pass for titles.
    const auto names_image = [&](const std::string& cell) {
      return has_image_extension(cell) || (images.searches() && std::ranges::count_if(cell, is_digit) > 0 &&
                                           cell.find(' ') == std::string::npos);
    };
    while (!above.empty() && names_image(above.back().cell(column))) {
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

std::optional<Layout> find_layout(std::string_view text, const ImageFinder& images) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    if (auto layout = find_layout(text, separator, images)) return layout;
  }
  return std::nullopt;
}

std::optional<std::size_t> find_label_column(const Layout& layout) {
  std::vector<std::string> headings = headings_in(layout.header);
  headings.resize(std::max(layout.first.cells.size(), headings.size()));
  headings[layout.path_column] = "x";
  if (const auto headed = column_headed_as_labels(headings)) return headed;
  std::vector<std::size_t> others;
  std::vector<std::size_t> synsets;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const bool is_id = !layout.header.cells.empty() && numbers_rows(headings[column]);
    const bool blank = headings[column].empty() && layout.first.cell(column).empty();
    if (column == layout.path_column || is_id || blank) continue;
    others.push_back(column);
    if (starts_with_synset(layout.first.cell(column))) synsets.push_back(column);
  }
  if (synsets.size() == 1) return synsets.front();
  if (others.size() > 1) refuse_two_label_columns(others);
  return others.empty() ? std::nullopt : std::optional(others[0]);
}

Dataset read_list(std::string_view text, const Layout& layout, const ImageFinder& images,
                  const Monitor& monitor) {
  const auto label_column = find_label_column(layout);
  std::vector<Path> files;
  std::vector<std::string> labels;
  CsvReader reader(text, layout.separator);
  for (Row row; reader.next(row);) {
    if (row.line < layout.first.line || is_comment(row) || row.cells == layout.header.cells) continue;
    monitor.check();
    const std::string name = row.cell(layout.path_column);
    const auto file = images.find(name);
    if (!file)
      throw InputError(fmt::format("line {}: there is no image {}. Correct or remove the row.", row.line,
                                   in_quotes(name)));
    files.push_back(*file);
    if (!label_column) continue;
    const std::string cell = row.cell(*label_column);
    labels.push_back(starts_with_synset(cell) ? cell.substr(0, cell.find(' ')) : label_name(cell));
    if (labels.back().empty())
      throw InputError(fmt::format("line {}: the label is missing. Add it or remove the row.", row.line));
  }
  return from_image_files(std::move(files), Labels::from_names(labels, Labels::Origin::table));
}

[[noreturn]] void refuse_table(std::string_view text) {
  if (!trim(text).empty() && text.find_first_not_of("0123456789\r\n") == std::string_view::npos) {
    throw InputError(
        "has bare numbers and names no images, as the ground truth of ImageNet's devkit does. The devkit "
        "counts the classes in an order of its own, which is no model's. Give Caffe's val.txt, Kaggle's "
        "LOC_val_solution.csv or a folder for each synset, or put each image's name before its class.");
  }
  throw InputError(fmt::format(
      "names no existing image in its first {} rows. Give a path and a label on each row, with the images "
      "in or below the table's folder, or else a sample's numbers on each row.",
      kRowsSearched));
}

}  // namespace

bool has_table_extension(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

Dataset open_table(const Path& path, const Monitor& monitor) {
  const std::string text = read_text(path, 512);
  ImageFinder images(path);
  if (const auto layout = find_layout(text, images)) return read_list(text, *layout, images, monitor);
  // A few columns of numbers may still be ids, labels and a box.
  constexpr std::size_t kSurelySamples = 7;
  if (auto samples = read_sample_table(text, kSurelySamples, monitor)) return *samples;
  images.search_nearby(monitor);
  if (const auto layout = find_layout(text, images)) return read_list(text, *layout, images, monitor);
  if (auto samples = read_sample_table(text, 2, monitor)) return *samples;
  refuse_table(text);
}

}  // namespace abft
