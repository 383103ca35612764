#pragma once

#include "engine/common/json.h"
#include "engine/config/fields.h"

// The settings that a layer's exported numbers were derived from. An export states them beside those numbers,
// so that a later edit of the config shows.
namespace abft {

inline constexpr std::array kDecidingFields{Field::method, Field::format,        Field::t1,    Field::t2,
                                            Field::block,  Field::uncorrectable, Field::range, Field::stages};

inline OrderedJson protection_settings_json(const LayerSettings& settings) {
  OrderedJson json;
  for (const Field field : kDecidingFields) {
    if (const std::string text = get(settings, field); !text.empty()) json[name_of(field)] = text;
  }
  return json;
}

inline LayerSettings protection_settings_in(const Json& json) {
  LayerSettings settings;
  for (const Field field : kDecidingFields) {
    if (json.contains(name_of(field))) set(settings, field, json[name_of(field)].get<std::string>());
  }
  return settings;
}

}  // namespace abft
