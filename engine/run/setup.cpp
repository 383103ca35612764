#include "engine/run/setup.h"

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

Setup Setup::from(const ConfigFile& file, const Path& path) {
  Setup setup{.config = file.config, .config_path = path};
  if (!file.provenance) return setup;
  if (!file.provenance->model.name.empty()) setup.model = file.provenance->model;
  setup.data = file.provenance->data;
  setup.selection = file.provenance->selection;
  setup.exported_sha256 = file.provenance->model_sha256;
  setup.exported_layers = file.provenance->layer_sizes;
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

std::pair<std::shared_ptr<const Model>, std::shared_ptr<const Dataset>> Setup::open_parts(
    const Monitor& monitor) const {
  const std::string name = data.empty() && model.name.starts_with("demo:") ? kDemoData : data;
  // Other data are opened first, so that a wrong path does not wait for a download.
  std::shared_ptr<const Dataset> samples;
  for (const auto& [own, is_there] : {std::pair{model.name, handed_over.model != nullptr},
                                      std::pair{name, !handed_over.data_file.empty()}}) {
    if (own.starts_with(kFromPython) && !is_there)
      throw InputError(printable(own) +
                       ": came from a Python program, and is in no file. Name the model and the data again.");
  }
  if (name.starts_with(kFromPython)) {
    Dataset renamed = open_dataset(handed_over.data_file, monitor);
    renamed.name = name;
    samples = std::make_shared<const Dataset>(std::move(renamed));
  } else if (!name.empty() && !may_hold_text(name)) {
    samples = std::make_shared<const Dataset>(open_dataset(name, monitor));
  }
  ImportedModel imported = model.name.starts_with(kFromPython) ? ImportedModel(model, *handed_over.model)
                                                               : ImportedModel(model, monitor);
  if (const std::optional<TextInput>& text = imported.text(); text && !name.empty())
    samples = std::make_shared<const Dataset>(open_text(name, *text, monitor));
  if (!samples && !name.empty()) samples = std::make_shared<const Dataset>(open_dataset(name, monitor));
  return {imported.make_ready(device, samples.get(), monitor), samples};
}

Subject Setup::open(const Monitor& monitor) const {
  const auto [opened_model, opened_data] = open_parts(monitor);
  return {opened_model, opened_data, threads, monitor};
}

std::optional<std::string> Setup::check_config(const ModelInfo& opened) const {
  within(config_path, [&] { config.check_layers(opened.layer_names()); });
  if (exported_sha256.empty() || exported_sha256 == opened.sha256) return std::nullopt;
  std::string note =
      "The config was exported for other weights, so its result does not hold here, and the layers are "
      "calibrated anew.";
  if (exported_layers.empty()) return note;
  std::map<std::string, std::vector<std::string>> unmatched;
  auto left = exported_layers;
  for (const Layer& layer : opened.layers) {
    const auto twin = left.extract(layer.name);
    if (!twin || twin.mapped() != layer.sizes())
      unmatched[twin ? "Of another shape" : "Only in this model"].push_back(in_quotes(layer.name));
  }
  for (const auto& [name, sizes] : left) unmatched["Only in the config"].push_back(in_quotes(name));
  for (const auto& [how, names] : unmatched) note += ' ' + how + ": " + brief_list(names) + '.';
  return note;
}

}  // namespace abft
