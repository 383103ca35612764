#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "engine/model/import/outputs.h"
#include "library/python/bindings/parts.h"
#include "library/python/bindings/tensors.h"

namespace abft::python {
namespace {

namespace nb = nanobind;

// The engine traces it on its own threads, and may drop it there.
Run run_of(nb::callable forward) {
  const std::shared_ptr<nb::callable> shared(new nb::callable(std::move(forward)), [](nb::callable* held) {
    const nb::gil_scoped_acquire gil;
    delete held;
  });
  return [shared](const Program& /*self*/, const at::Tensor& samples) {
    const nb::gil_scoped_acquire gil;
    std::vector<Output> outputs;
    const nb::object found = (*shared)(object_from(samples));
    for (const nb::handle output : found)
      outputs.push_back({nb::cast<OutputPath>(output[0]), tensor_from(output[1])});
    return outputs;
  };
}

ModuleProgram program_of(nb::callable forward, const std::map<std::string, nb::handle>& weights,
                         const std::string& design, const std::string& config,
                         const std::vector<std::int64_t>& shape_as_given) {
  Program program{.card = read_card(parse_json(config)),
                  .forward = logits_among(run_of(std::move(forward)), true)};
  for (const auto& [name, weight] : weights) program.weights[name] = tensor_from(weight);
  program.card.arguments["module"] = design;
  if (!shape_as_given.empty())
    program.card.preprocessing = {.mean = {0}, .deviation = {1}, .shape = shape_as_given};
  return {std::make_shared<const Program>(std::move(program))};
}

}  // namespace

void bind_program(nb::module_& module) {
  const nb::class_<ModuleProgram> opaque(module, "Program");
  module.def("program_of", program_of);
}

}  // namespace abft::python
