#include <fmt/format.h>

#include "app/cli/commands.h"
#include "engine/common/text.h"

namespace abft {

void run_layers(const Invocation& invocation) {
  const Setup setup = invocation.options.setup();
  ProgressBar progress;
  const std::shared_ptr<const Model> opened = setup.open_parts(progress.monitor()).first;
  progress.clear();
  const ModelInfo& model = opened->info();
  if (invocation.json) return fmt::print("{}", json_text(model_json(model)));

  const bool takes_pictures = model.preprocessing.takes_pictures;
  const bool has_classes = model.outputs == model.classes.count;
  fmt::print("{0} takes {1} {2}s, and has {3} {4}, {5} layers and {6} multiply-adds per {2}.\n\n",
             printable(model.source.name),
             size_text(takes_pictures ? model.input.list() : model.preprocessing.shape),
             takes_pictures ? "image" : "sample", grouped_text(model.outputs),
             has_classes ? "classes" : "output(s)", model.layers.size(),
             grouped_text(std::llround(model.multiply_adds())));
  std::vector<Row> rows{{"Layer", "Kind", "M×K×N", "GEMMs", "Work"}};
  for (const Layer& layer : model.layers) {
    rows.push_back({layer.name, layer.kind, size_text(layer.sizes()), grouped_text(layer.shape.gemms),
                    percent_text(layer.multiply_adds() / model.multiply_adds())});
  }
  print_table(rows, 2);
  print_coverage(model);
  print_notes(model.notes);
}

}  // namespace abft
