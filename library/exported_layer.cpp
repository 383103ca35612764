#include "library/exported_layer.h"

#include "engine/config/config_file.h"
#include "engine/config/export_forms.h"
#include "engine/config/values.h"

namespace abft {

ShippedLayer read_layer(const std::string& path, const std::string& name) {
  return within(path, [&] {
    std::vector<std::string> others;
    for (const ShippedLayer& layer : shipped_layers(parse_json(config_text(path)))) {
      others.push_back(in_quotes(layer.name));
      if (layer.name != name) continue;
      if (layer.protection.runs > 1)
        throw InputError(in_quotes(name) + " has the method " + text_of(layer.settings.method) +
                         ", which needs several runs of your GEMM. Choose another method.");
      return layer;
    }
    throw InputError("protects no layer " + in_quotes(name) + ". It has " + brief_list(others) + '.');
  });
}

Protector::Counts counts_in(const Tally& tally) {
  return {tally.alarms, tally.poisoned, tally.corrected, replaced_in(tally), tally.ignored, tally.recomputed};
}

}  // namespace abft
