#include "engine/study/setup.h"

#include "engine/common/error.h"
#include "engine/config/config_file.h"

namespace abft {

Setup Setup::from_config(const Path& path) {
  const ConfigFile file = read_config(path);
  Setup setup{.config = file.config, .config_path = path};
  if (!file.provenance) return setup;
  if (!file.provenance->model.name.empty()) setup.model = file.provenance->model;
  setup.data = file.provenance->data;
  setup.selection = file.provenance->selection;
  setup.exported_sha256 = file.provenance->model_sha256;
  return setup;
}

void Setup::use_model(const std::string& name) {
  if (portable_name(name) != portable_name(model.name)) model = {};
  model.name = name;
}

void Setup::use_data(const std::string& name) {
  if (portable_name(name) != portable_name(data)) selection = {};
  data = name;
}

std::string Setup::data_name() const {
  if (!has_data()) throw InputError("--data: is needed with a model of your own. Give the images to run it on.");
  return data.empty() ? kDemoData : data;
}

Subject Setup::open(const Monitor& monitor) const {
  // Opened first, so that a mistake in the model's name is not reported as missing data.
  if (!has_data()) open_model(model, device, {}, monitor);
  const auto images = std::make_shared<const Dataset>(open_dataset(data_name(), monitor));
  return {open_model(model, device, images->image_size, monitor), images};
}

std::optional<std::string> Setup::check_config(const ModelInfo& opened) const {
  within(config_path, [&] { config.check_layers(opened.layer_names()); });
  if (exported_sha256.empty() || exported_sha256 == opened.sha256) return std::nullopt;
  return "The config was exported for other weights, so its result and absolute thresholds may not hold here.";
}

}  // namespace abft
