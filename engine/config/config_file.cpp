#include "engine/config/config_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/json_object.h"
#include "engine/config/shipment.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr int kVersion = 1;

// Bits may come as a list.
std::string field_text(const Json& value, Field field) {
  if (field != Field::bits || !value.is_array()) return as_text(value);
  std::vector<std::string> parts;
  for (const Json& part : value) parts.push_back(as_text(part));
  return fmt::format("{}", fmt::join(parts, "+"));
}

void read_fields(const Json& json, const std::function<void(Field, const std::string&)>& store) {
  Readers readers;
  for (const Field field : kFields) {
    readers[name_of(field)] = [&store, field](const Json& value) { store(field, field_text(value, field)); };
  }
  read_object(json, readers);
}

void read_layers(const Json& json, Config& config) {
  require_object(json);
  for (const auto& layer : json.items()) {
    within(in_quotes(layer.key()), [&] {
      read_fields(layer.value(), [&](Field field, const std::string& text) {
        config.override_with(layer.key(), field, text);
      });
    });
  }
}

Provenance read_provenance(const Json& json, Json& thresholds, Json& result) {
  Provenance from;
  Selection& selection = from.selection;
  const auto count = [](const Json& value, Index lowest, Index highest = Selection::kMostSamples) {
    return parse_whole_number(as_text(value), lowest, highest);
  };
  Readers readers{
      {"model", [&](const Json& value) { from.model.name = as_text(value); }},
      {"model_sha256", [&](const Json& value) { from.model_sha256 = lower_case(as_text(value)); }},
      {"data", [&](const Json& value) { from.data = as_text(value); }},
      {"skip", [&](const Json& value) { selection.skip = count(value, 0); }},
      {"images", [&](const Json& value) { selection.samples = count(value, 1); }},
      {"trials",
       [&](const Json& value) {
         selection.trials = static_cast<int>(count(value, 1, Selection::kMostTrials));
       }},
      {"margin", [&](const Json& value) { selection.margin = parse_margin(as_text(value)); }},
      {"result", [&](const Json& value) { result = value; }},
      {"thresholds", [&](const Json& value) {
         require_object(thresholds = value);
         for (const auto& layer : value.items()) {
           for (const char* size : {"m", "k", "n"}) {
             if (layer.value().contains(size))
               from.layer_sizes[layer.key()].push_back(count(layer.value()[size], 1, 1 << 30));
           }
         }
       }}};
  for (const auto& key : kModelOptions) {
    readers[key.first] = [&](const Json& value) { from.model.*key.second = as_text(value); };
  }
  read_object(json, readers);
  return from;
}

void check_version(const Json& value) {
  if (to_number(as_text(value)) == kVersion) return;
  throw InputError(fmt::format("is {}, but this release reads version {}. Update ABFT Explorer.",
                               in_quotes(as_text(value)), kVersion));
}

OrderedJson field_value(Field field, const std::string& text) {
  if (field == Field::block) return parse_block(text);
  const auto number = field == Field::bits ? std::nullopt : to_number(text);
  return number ? OrderedJson(*number) : OrderedJson(text);
}

OrderedJson provenance_json(const Provenance& from) {
  OrderedJson section;
  section["model"] = from.model.name;
  for (const auto& [key, member] : kModelOptions) {
    if (!(from.model.*member).empty()) section[key] = from.model.*member;
  }
  section["model_sha256"] = from.model_sha256;
  section["data"] = from.data;
  section["skip"] = from.selection.skip;
  if (from.selection.samples) section["images"] = *from.selection.samples;
  section["trials"] = from.selection.trials;
  if (from.selection.margin > 0) section["margin"] = from.selection.margin;
  return section;
}

}  // namespace

ConfigFile config_in(const Json& json) {
  // First, so that a later version is not reported as an unknown key.
  if (json.contains("version")) within("version", [&] { check_version(json["version"]); });
  ConfigFile file;
  Config& config = file.config;
  Json thresholds;
  Json result;
  std::optional<NumberFormat> format;  // It may stand at the top, or among the defaults.
  const auto store_default = [&](Field field, const std::string& text) {
    set(config.defaults, field, text);
    file.names_method |= field == Field::method;
    if (field == Field::format &&
        std::exchange(format, config.defaults.format).value_or(config.defaults.format) !=
            config.defaults.format)
      throw InputError("differs between the top and the defaults. Keep one.");
  };
  read_object(
      json,
      {{"version", check_version},
       {"$schema", [](const Json& /*for_editors*/) {}},
       {"format", [&](const Json& value) { store_default(Field::format, as_text(value)); }},
       {"seed", [&](const Json& value) { config.seed = parse_seed(as_text(value)); }},
       {"defaults", [&](const Json& value) { read_fields(value, store_default); }},
       {"layers", [&](const Json& value) { read_layers(value, config); }},
       {"hardware", [&](const Json& value) { config.hardware = hardware_in(value); }},
       {"export", [&](const Json& value) { file.provenance = read_provenance(value, thresholds, result); }}});
  if (file.provenance)
    config.shipped = read_shipment(thresholds, result, config, file.provenance->model_sha256);
  return file;
}

std::string config_text(const Path& path) {
  constexpr int kLargestMiB = 128;  // An export in int8 has a scale for each channel of a language model.
  return read_text(path, kLargestMiB);
}

ConfigFile read_config(const Path& path) {
  ConfigFile file = within(path, [&] { return config_in(parse_json(config_text(path))); });
  file.config.shipped.file = portable_name(path);
  return file;
}

OrderedJson to_json(const ConfigFile& file) {
  const Config& config = file.config;
  OrderedJson json{{"version", kVersion}, {"format", text_of(config.defaults.format)}, {"seed", config.seed}};
  for (const Field field : kFields) {
    if (field != Field::format && is_worth_stating(field, config.defaults))
      json["defaults"][name_of(field)] = field_value(field, get(config.defaults, field));
  }
  json["layers"] = OrderedJson::object();
  for (const auto& [layer, own] : config.layers) {
    for (const auto& [field, text] : own) json["layers"][layer][name_of(field)] = field_value(field, text);
  }
  if (config.hardware.is_described()) json["hardware"] = to_json(config.hardware);
  if (file.provenance) json["export"] = provenance_json(*file.provenance);
  const Shipped shipped =
      file.provenance ? config.shipped.for_weights(file.provenance->model_sha256) : config.shipped;
  if (!shipped.numbers) return json;
  if (!file.provenance) json["export"]["model_sha256"] = shipped.numbers->model_sha256;
  json["export"]["thresholds"] = shipped.numbers->entries;
  return json;
}

}  // namespace abft
