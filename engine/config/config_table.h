#pragma once

#include <vector>

#include "engine/config/config.h"

// Layers' settings as the tab-separated text that spreadsheets copy and paste.
namespace abft {

// With a row of headings.
std::string settings_table(const Config& config, std::span<const std::string> layer_names);

// Where cells without headings land.
struct PasteTarget {
  std::vector<std::string> selected;  // A single row fills all of these.
  std::vector<std::string> downward;  // More rows go to these, one each.
  std::optional<Field> first_field;
};

// A table with headings finds its layers by name. A value that a layer already has changes nothing, and an
// empty cell makes it follow the defaults. Any bad cell is an error, with its line.
Config with_pasted(Config config, std::span<const std::string> layer_names, std::string_view text,
                   const PasteTarget& target);

}  // namespace abft
