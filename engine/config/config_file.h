#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/common/files.h"
#include "engine/config/config.h"
#include "engine/config/sources.h"

// Reads and writes configs as JSON. docs/config.md describes the format.
namespace abft {

struct ConfigFile {
  Config config;
  std::optional<Provenance> provenance;  // Only in an export.
  bool names_method = false;             // Among its defaults.
};

ConfigFile config_in(const nlohmann::json& json);
std::string config_text(const Path& path);
ConfigFile read_config(const Path& path);
nlohmann::ordered_json to_json(const ConfigFile& file);

}  // namespace abft
