#pragma once

#include <nlohmann/json.hpp>

#include "engine/common/files.h"

// Reads and writes JSON within limits of size and depth, and turns rows of it into CSV.
namespace abft {

using Json = nlohmann::json;
using OrderedJson = nlohmann::ordered_json;  // For output. Its lookups are linear.

// Allows comments. Refuses repeated keys and nesting deeper than 64.
Json parse_json(std::string_view text);
Json read_json(const Path& path);

// Indented, with bytes that are not UTF-8 replaced.
std::string json_text(const OrderedJson& json);

// Likewise, on one line.
template <class AnyJson>
std::string json_line(const AnyJson& json) {
  return json.dump(-1, ' ', false, AnyJson::error_handler_t::replace);
}

// Of objects that all have the same keys.
std::string csv_text(std::span<const OrderedJson> rows);

// A library error without its "[json.exception…]" tag.
std::string cause_of(const Json::exception& error);

}  // namespace abft
