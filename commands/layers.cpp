#include <fmt/format.h>

#include "commands/commands.h"
#include "engine/common/text.h"
#include "engine/hardware/hardware_cost.h"

namespace abft {
namespace {

std::string sample_text(const ModelInfo& model) {
  if (model.predicts_tokens()) return "window";
  if (model.text) return fmt::format("text of {} tokens", model.input.width);
  return model.preprocessing.takes_pictures ? "image" : "sample";
}

// What goes in, and what comes out.
std::string ends_text(const ModelInfo& model) {
  if (model.predicts_tokens())
    return fmt::format("takes windows of {} tokens, and has a vocabulary of {}", model.input.width,
                       grouped_text(model.outputs / model.input.width));
  const std::string inputs =
      model.text
          ? fmt::format("texts of up to {} tokens", model.text->context)
          : size_text(model.preprocessing.takes_pictures ? model.input.list() : model.preprocessing.shape) +
                ' ' + sample_text(model) + 's';
  return fmt::format("takes {}, and has {} {}", inputs, grouped_text(model.outputs),
                     model.outputs == model.classes.count ? "classes" : "output(s)");
}

}  // namespace

void run_layers(const Invocation& invocation) {
  const Setup setup = invocation.options.setup();
  ProgressBar progress(invocation.monitor);
  const std::shared_ptr<const Model> opened = setup.open_parts(progress.monitor()).first;
  progress.clear();
  const ModelInfo& model = opened->info();
  const SystolicArray& array = setup.config.hardware.array;
  if (invocation.json) return invocation.emit(model_json(model, array));

  fmt::print("{} {}, {} layers and {} multiply-adds per {}.\n\n", printable(model.source.name),
             ends_text(model), model.layers.size(), grouped_text(std::llround(model.multiply_adds())),
             sample_text(model));
  std::vector<Row> rows{{"Layer", "Kind", "M×K×N", "GEMMs", "Work"}};
  if (array.exists()) rows.back().emplace_back("Cycles of a GEMM");
  for (const Layer& layer : model.layers) {
    rows.push_back({layer.name, layer.kind, size_text(layer.sizes()), grouped_text(layer.shape.gemms),
                    percent_text(layer.multiply_adds() / model.multiply_adds())});
    if (array.exists()) rows.back().push_back(grouped_text(cycles_of(array, layer.shape)));
  }
  print_table(rows, 2);
  print_coverage(model);
  print_notes(model.notes);
}

}  // namespace abft
