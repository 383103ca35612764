#include "engine/config/config_table.h"

#include <algorithm>
#include <set>

#include "engine/common/csv.h"
#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using Row = CsvReader::Row;

void paste_cell(Config& config, const std::string& layer, Field field, const Row& row, std::size_t column) {
  within("Line " + std::to_string(row.line) + ", " + name_of(field), [&] {
    const std::string cell = row.cell(column);
    if (cell.empty()) return config.inherit(layer, field);
    LayerSettings settings = config.settings_of(layer);
    set(settings, field, cell);
    if (settings != config.settings_of(layer)) config.override_with(layer, field, cell);
  });
}

std::size_t column_headed(const Row& row, std::string_view heading) {
  return std::ranges::find(row.cells, heading, lower_case) - row.cells.begin();
}

void paste_by_name(Config& config, std::span<const std::string> layer_names, const Row& headings,
                   std::span<const Row> rows) {
  const std::set<std::string> known(layer_names.begin(), layer_names.end());
  std::map<std::size_t, Field> fields;
  for (const Field field : kFields) fields[column_headed(headings, name_of(field))] = field;
  fields.erase(headings.cells.size());
  if (fields.empty())
    throw InputError("The table has no column of settings. Head them method, ber, t1, t2 or block.");
  for (const Row& row : rows) {
    std::string name = row.cell(column_headed(headings, "layer"));
    if (!known.contains(name) && name.starts_with('\'')) name.erase(0, 1);
    if (!known.contains(name))
      throw InputError("Line " + std::to_string(row.line) + ": there is no layer " + in_quotes(name) +
                       ". Correct the name.");
    for (const auto& [column, field] : fields) paste_cell(config, name, field, row, column);
  }
}

void paste_by_place(Config& config, const PasteTarget& target, std::span<const Row> rows) {
  const std::vector<std::string>& layers = rows.size() == 1 ? target.selected : target.downward;
  if (!target.first_field || layers.empty())
    throw InputError(
        "The cells have no headings. Copy them with a \"layer\" column, or click the layer's setting where "
        "they start.");
  const auto first = static_cast<std::size_t>(*target.first_field);
  const auto too_wide = [&](const Row& row) { return first + row.cells.size() > kFields.size(); };
  if (rows.size() > layers.size() || std::ranges::any_of(rows, too_wide))
    throw InputError("The cells run off the table. Start higher up or further left, or copy fewer.");
  for (std::size_t index = 0; index < (rows.size() == 1 ? layers.size() : rows.size()); ++index) {
    const Row& row = rows[index % rows.size()];
    // The reader passes over empty rows, which must not shift the ones below them.
    const std::size_t place = rows.size() == 1 ? index : static_cast<std::size_t>(row.line - 1);
    if (place >= layers.size())
      throw InputError("The cells run off the table. Start higher up, or copy fewer.");
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      paste_cell(config, layers[place], kFields.at(first + column), row, column);
  }
}

}  // namespace

std::string settings_table(const Config& config, std::span<const std::string> layer_names) {
  std::string text = "layer";
  for (const Field field : kFields) text += '\t' + name_of(field);
  for (const std::string& layer : layer_names) {
    text += '\n' + spreadsheet_cell(layer);
    for (const Field field : kFields) text += '\t' + get(config.settings_of(layer), field);
  }
  return text + '\n';
}

Config with_pasted(Config config, std::span<const std::string> layer_names, std::string_view text,
                   const PasteTarget& target) {
  constexpr std::size_t kLongest = 16 << 20;
  if (text.size() > kLongest) throw InputError("The clipboard holds over 16 MiB. Copy only the table.");
  CsvReader reader(text, '\t');
  std::vector<Row> rows;
  for (Row row; reader.next(row);) rows.push_back(row);
  if (rows.empty()) throw InputError("The clipboard has no cells. Copy some from a spreadsheet.");
  const auto headings = std::ranges::find_if(
      rows, [](const Row& row) { return column_headed(row, "layer") < row.cells.size(); });
  if (headings == rows.end()) {
    paste_by_place(config, target, rows);
  } else {
    paste_by_name(config, layer_names, *headings, {headings + 1, rows.end()});
  }
  return config;
}

}  // namespace abft
