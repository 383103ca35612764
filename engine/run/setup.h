#pragma once

#include "engine/common/files.h"
#include "engine/config/config_file.h"
#include "engine/run/subject.h"

// Opens the model and the data that the user has named.
namespace abft {

// What the names that start with kFromPython stand for.
struct HandedOver {
  std::shared_ptr<const Program> model;
  Path data_file;
};

// What to open, and with which settings, before any of it is opened.
struct Setup {
  ModelSource model{kDemoModel};
  std::string data;  // Empty: the demo's, for a demo model.
  Selection selection;
  Config config;
  std::string config_path;
  std::string exported_sha256;  // Of the model that the config was exported for.
  std::map<std::string, std::vector<std::int64_t>> exported_layers;
  Device device = Device::automatic;
  int threads = 0;
  HandedOver handed_over;

  // An export also brings what it was measured on.
  static Setup from_config(const Path& path) { return from(read_config(path), path); }
  static Setup from(const ConfigFile& file, const Path& path);

  // Another model drops the options of the last one, and other data drop the selection.
  void use_model(const std::string& name);
  void use_data(const std::string& name);

  Subject open(const Monitor& monitor) const;

  // Each by itself, whether or not they fit each other. The data are null where none are named.
  std::pair<std::shared_ptr<const Model>, std::shared_ptr<const Dataset>> open_parts(
      const Monitor& monitor) const;

  // Throws unless the config fits the model. Returns a note if it was exported for other weights.
  std::optional<std::string> check_config(const ModelInfo& opened) const;
};

}  // namespace abft
