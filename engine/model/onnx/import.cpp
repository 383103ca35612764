// Turns an ONNX model into a program of ATen calls, by walking its graph.
#include <set>
#include <unordered_map>

#include "engine/common/text.h"
#include "engine/model/import/outputs.h"
#include "engine/model/onnx/layer_names.h"
#include "engine/model/onnx/operation.h"

namespace abft {
namespace onnx_import {
namespace {

void find_unknown(const Graph& graph, std::set<std::string>& unknown) {
  for (const Node& node : graph.nodes) {
    if (node.type != "If" && !rules().contains(node.type)) unknown.insert(printable(node.type.substr(0, 80)));
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.graph) find_unknown(*attribute.graph, unknown);
    }
  }
}

void refuse_unknown_operators(const Graph& graph) {
  std::set<std::string> unknown;
  find_unknown(graph, unknown);
  if (unknown.empty()) return;
  throw InputError(c10::str(
      "uses ONNX operators that are not supported: ", brief_list(std::vector(unknown.begin(), unknown.end())),
      unknown.contains("DynamicQuantizeLinear") ? ". Quantise it statically, with fixed scales."
                                                : ". Export the model without them."));
}

class Walk {
 public:
  Walk(const File& file, const NamedTensors& constants, const at::Tensor& input)
      : file_(file), batch_(input.size(0)) {
    for (const auto& [name, tensor] : constants) values_[name] = tensor;
    (values_[file.input] = input).varies = true;
  }

  Values run(const Graph& graph) {
    std::map<std::string, std::string> names = layer_names_in(graph);
    for (const Node& node : graph.nodes) {
      if (node.outputs.empty()) continue;
      within(c10::str(node.type, ' ', in_quotes(node.name)), [&] { run(node, names[node.outputs[0]]); });
    }
    return values_named(graph.outputs);
  }

 private:
  Values values_named(const std::vector<std::string>& names) const {
    Values found;
    for (const std::string& name : names) {
      if (!name.empty() && !values_.contains(name))
        throw InputError("needs " + in_quotes(name) +
                         ", which nothing before it gives. Save the model again.");
      found.push_back(name.empty() ? Value() : values_.at(name));
    }
    return found;
  }

  // A branch that depends only on shapes is taken once and for all.
  Values branch(const Operation& op) {
    const auto graph =
        op.node.attributes.at(op.integers_in(0).at(0) != 0 ? "then_branch" : "else_branch").graph;
    if (!graph) Operation::refuse("a branch without a graph");
    return run(*graph);
  }

  void run(const Node& node, const std::string& layer_name) {
    const bool is_batch_fixed = !file_.input_shape.empty() && file_.input_shape[0] > 0;
    const Operation op{node,        values_named(node.inputs),
                       file_.opset, layer_name,
                       batch_,      is_batch_fixed ? file_.input_shape[0] : 0};
    const bool varies =
        node.type != "Shape" && node.type != "Size" && std::ranges::any_of(op.inputs, &Value::varies);
    Values results = node.type == "If" ? branch(op) : rules().at(node.type)(op);
    for (std::size_t place = 0; place < std::min(results.size(), node.outputs.size()); ++place) {
      Value& result = values_[node.outputs[place]] = std::move(results[place]);
      result.varies |= varies;
      if (!op.inputs.empty() && !node.type.starts_with('Q')) result.code_type = op.inputs[0].code_type;
    }
  }

  const File& file_;
  std::int64_t batch_;
  std::unordered_map<std::string, Value> values_;
};

// As TensorFlow and Keras export images.
bool has_channels_last(const Integers& shape) {
  return shape.size() == 4 && shape[3] > 0 && shape[3] <= 4 && (shape[1] < 0 || shape[1] > 4);
}

// Bytes, or a first quantiser whose steps are about 1, show that the model takes pixels from 0 to 255.
bool takes_raw_pixels(const File& file) {
  const auto quantises_pixels = [&](const Node& node) {
    if (node.type != "QuantizeLinear" || node.inputs.size() < 3 || node.inputs[0] != file.input) return false;
    const auto scale = file.constants.find(node.inputs[1]);
    const auto zero = file.constants.find(node.inputs[2]);
    return scale != file.constants.end() && zero != file.constants.end() &&
           scale->second.sub(1).abs().lt(0.05).all().item<bool>() &&
           zero->second.eq(zero->second.scalar_type() == at::kChar ? -128 : 0).all().item<bool>();
  };
  return file.input_type == at::kByte || std::ranges::any_of(file.graph.nodes, quantises_pixels);
}

void describe_input(const File& file, Program& program) {
  Integers shape = file.input_shape;
  if (!at::isFloatingType(file.input_type) && file.input_type != at::kByte)
    throw InputError("takes integers, such as tokens. Give a model that takes floats or pixels.");
  if (shape.empty()) return;
  if (has_channels_last(shape)) shape = {shape[0], shape[3], shape[1], shape[2]};
  state_input(program, shape);
  program.may_take_other_batches = program.fixed_batch == 1;
  Preprocessing& steps = program.card.preprocessing;
  if (!takes_raw_pixels(file) || !steps.mean.empty()) return;
  steps.mean = {0};
  steps.deviation = {1.0F / 255};
  program.notes.emplace_back("The model's input shows that it takes pixels from 0 to 255.");
}

}  // namespace
}  // namespace onnx_import

Program import_onnx(const Path& path, const Card& card) {
  using namespace onnx_import;
  const auto file = std::make_shared<const File>(read_file(path));
  refuse_unknown_operators(file->graph);
  Program program{.card = card, .weights = file->constants, .files = file->weight_files};
  program.is_quantised = std::ranges::any_of(
      file->graph.nodes, [](const onnx_import::Node& node) { return node.type.starts_with('Q'); });
  describe_input(*file, program);
  const auto run = [file](const Program& self, const at::Tensor& images) {
    const at::Tensor input = has_channels_last(file->input_shape) ? images.permute({0, 2, 3, 1}) : images;
    const Values values = Walk(*file, self.weights, input).run(file->graph);
    std::vector<Output> outputs;
    outputs.reserve(values.size());
    for (std::size_t place = 0; place < values.size(); ++place)
      outputs.push_back({{file->graph.outputs[place]}, values[place].tensor});
    return outputs;
  };
  program.forward = logits_among(run, file->graph.outputs.size() > 1);
  return program;
}

}  // namespace abft
