#include "engine/model/onnx/layer_names.h"

#include <ranges>

namespace abft::onnx_import {
namespace {

// "fc" for fc.weight, and for what quantisers make of it, such as fc.weight_quantized.
std::string module_of(const Node& node, std::string_view parameter) {
  for (const std::string& input : node.inputs) {
    const std::size_t end = input.rfind(parameter);
    if (end == std::string::npos || end == 0 || input.starts_with('/')) continue;
    return input.substr(0, end);
  }
  return "";
}

// PyTorch's older exporter calls a node /layer1/layer1.0/conv1/Conv.
std::string module_in(const std::string& scoped) {
  std::string name;
  std::string last;
  for (const auto piece : std::views::split(std::string_view(scoped).substr(0, scoped.rfind('/')), '/')) {
    const std::string part(piece.begin(), piece.end());
    name += !last.empty() && part.starts_with(last + '.') ? part.substr(last.size())
                                                          : (name.empty() ? "" : ".") + part;
    last = part;
  }
  return name;
}

// A name has to fit into --layer NAME:KEY=VALUE.
std::string plain(std::string name) {
  if (name.ends_with("_quant")) name.resize(name.rfind('_'));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter <= ' ' || letter == ':' || letter == ','; }, '_');
  return name.substr(0, 200);
}

}  // namespace

std::map<std::string, std::string> layer_names_in(const Graph& graph) {
  // A weight that was transposed or folded loses its name, but the bias that is added next keeps its own.
  std::map<std::string, std::string> by_later_bias;
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (node.outputs.empty()) continue;
    const bool passes_on = node.type.ends_with("uantizeLinear");
    const std::string name = passes_on                    ? by_later_bias[node.outputs[0]]
                             : node.type.ends_with("Add") ? module_of(node, ".bias")
                                                          : "";
    for (const std::string& input : node.inputs) {
      if (!name.empty()) by_later_bias[input] = name;
    }
  }
  std::map<std::string, std::string> names;
  for (const Node& node : graph.nodes) {
    if (node.outputs.empty()) continue;
    for (const std::string& name :
         {module_of(node, ".weight"), module_of(node, ".bias"), by_later_bias[node.outputs[0]],
          node.name.starts_with('/') ? module_in(node.name) : "", node.name}) {
      if (!name.empty()) names.emplace(node.outputs[0], plain(name));
    }
  }
  return names;
}

}  // namespace abft::onnx_import
