#include "engine/model/graph/text_graph.h"

namespace abft {
namespace {

constexpr double kHides = -1e30;

Call call_of(const char* name, const char* overload, std::vector<Argument> arguments) {
  return {c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), std::move(arguments)};
}

Argument tensor_in(Slot slot) { return {Argument::Form::tensor, {}, {slot}}; }

// The mask that a node adds to attention's scores, if it does so.
Slot mask_added_by(const Node& node, const std::vector<bool>& is_a_score, const Graph& graph) {
  const auto* call = std::get_if<Call>(&node.work);
  if (!call || (call->name() != "aten::add" && call->name() != "aten::add_") ||
      call->arguments[1].slots.empty())
    return kNoSlot;
  const Slot other = call->arguments[1].slots.front();
  const bool is_a_mask = is_a_score[call->arguments[0].slots.front()] && !is_a_score[other] &&
                         graph.values[other].type == at::kFloat;
  return is_a_mask ? other : kNoSlot;
}

// A mask that is added lets Inf and NaN through from the scores that it is meant to hide. So those are then
// overwritten with the mask itself, which changes nothing without faults.
void overwrite_masked_scores(Graph& graph) {
  std::vector<bool> is_a_score(graph.values.size());
  const auto add_value = [&](Value value) {
    graph.values.push_back(std::move(value));
    is_a_score.push_back(false);
    return static_cast<Slot>(graph.values.size() - 1);
  };
  for (Node& node : std::exchange(graph.nodes, {})) {
    const auto* gemm = std::get_if<GemmNode>(&node.work);
    const Slot output = node.outputs.front();
    is_a_score[output] =
        gemm ? gemm->name.find("qk") == gemm->name.rfind('.') + 1 && gemm->kind == GemmKind::product
             : std::ranges::any_of(node.inputs(), [&](Slot slot) { return is_a_score[slot]; });
    const Slot mask = mask_added_by(node, is_a_score, graph);
    if (mask == kNoSlot) {
      graph.nodes.push_back(std::move(node));
      continue;
    }
    const Slot sum = node.outputs.front() = add_value(graph.values[output]);
    const Slot hidden = add_value({graph.values[mask].sizes, at::kBool});
    graph.nodes.push_back(std::move(node));
    graph.nodes.push_back(
        {call_of("aten::le", "Scalar", {tensor_in(mask), {Argument::Form::value, kHides}}), {hidden}});
    graph.nodes.push_back(
        {call_of("aten::where", "self", {tensor_in(hidden), tensor_in(mask), tensor_in(sum)}), {output}});
  }
}

}  // namespace

void fit_to_text(Graph& graph, const TextInput& text) {
  graph.predicts_tokens = text.predicts_tokens();
  for (Node& node : graph.nodes) {
    auto* gemm = std::get_if<GemmNode>(&node.work);
    if (!gemm) continue;
    gemm->is_of_text = true;
    // The head of a classifier sees only one token.
    gemm->varies = text.form == TextInput::Form::own_lengths && gemm->x_sizes.size() > 2;
  }
  overwrite_masked_scores(graph);
}

}  // namespace abft
