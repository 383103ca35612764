#include "engine/model/graph/graph.h"

#include <ranges>

#include "engine/model/graph/layer_names.h"

namespace abft {
namespace {

// The steps of Site's finish, in their order.
enum class Step : std::uint8_t { norm, residual, relu, none };

bool is_one_of(const Call& call, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, call.name()) != names.end();
}

bool fuse_batch_norm(GemmNode& gemm, const Call& call, const Graph& graph) {
  const bool in_channels = gemm.kind == GemmKind::convolution || gemm.y_sizes.size() == 2;
  if (!in_channels || !is_one_of(call, {"aten::batch_norm", "aten::_native_batch_norm_legit_no_training"}))
    return false;
  std::array<at::Tensor, 4> tensors;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const Argument& argument = call.arguments[1 + index];
    if (argument.slots.empty()) continue;
    const at::Tensor& constant = graph.values[argument.slots.front()].constant;
    if (!constant.defined()) return false;
    tensors.at(index) = constant.to(at::kDouble);
  }
  const auto& [weight, bias, mean, variance] = tensors;
  if (!mean.defined() || !variance.defined()) return false;
  const double epsilon =
      call.arguments[call.op.schema().argumentIndexWithName("eps").value_or(0)].value.toDouble();
  const at::Tensor scale =
      weight.defined() ? weight * at::rsqrt(variance + epsilon) : at::rsqrt(variance + epsilon);
  const at::Tensor shift = (gemm.shift - mean) * scale;
  gemm.scale = scale.to(at::kFloat);
  gemm.shift = (bias.defined() ? shift + bias : shift).to(at::kFloat);
  return true;
}

class Fusion {
 public:
  explicit Fusion(Graph& graph)
      : graph_(graph), readers_(graph.values.size()), made_at_(graph.values.size(), -1) {
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      for (const Slot slot : graph.nodes[index].inputs()) readers_[slot].push_back(index);
      for (const Slot slot : graph.nodes[index].outputs) made_at_[slot] = index;
    }
  }

  void extend(int index) {
    Node& node = graph_.nodes[index];
    auto* gemm = std::get_if<GemmNode>(&node.work);
    if (!gemm || gemm->kind == GemmKind::product) return;
    for (Step next = Step::norm; next != Step::none;) {
      const Slot y = node.outputs.front();
      if (y == graph_.output || readers_[y].size() != 1) return;
      Node& reader = graph_.nodes[readers_[y].front()];
      const auto* call = std::get_if<Call>(&reader.work);
      if (!call || reader.outputs.empty()) return;
      if (next == Step::norm && (fuse_bias(*gemm, *call, y) || fuse_batch_norm(*gemm, *call, graph_))) {
        next = Step::residual;
      } else if (next <= Step::residual && fuse_residual(*gemm, *call, y, index)) {
        next = Step::relu;
      } else if (is_one_of(*call, {"aten::relu", "aten::relu_"})) {
        gemm->relu = true;
        next = Step::none;
      } else {
        return;
      }
      node.outputs = {reader.outputs.front()};
      made_at_[node.outputs.front()] = index;
      reader.outputs.clear();
    }
  }

 private:
  // What a call adds to Y, if it is a plain sum.
  static Slot addend_in(const Call& call, Slot y) {
    const bool adds_tensors =
        is_one_of(call, {"aten::add", "aten::add_"}) && call.op.operator_name().overload_name == "Tensor";
    if (!adds_tensors || !call.arguments[2].value.toScalar().equal(1)) return kNoSlot;
    const Slot first = call.arguments[0].slots.front();
    return first == y ? call.arguments[1].slots.front() : first;
  }

  // ONNX adds the bias of a MatMul in a node of its own.
  bool fuse_bias(GemmNode& gemm, const Call& call, Slot y) const {
    const Slot other = addend_in(call, y);
    const at::Tensor bias = other == kNoSlot ? at::Tensor() : graph_.values[other].constant;
    if (!bias.defined() || bias.scalar_type() != at::kFloat || bias.dim() < gemm.row_rank() ||
        bias.dim() > std::ssize(gemm.y_sizes) || bias.numel() != gemm.shift.numel() ||
        bias.size(-gemm.row_rank()) != bias.numel() || gemm.shift.any().item<bool>())
      return false;
    gemm.shift = bias.flatten();
    return true;
  }

  bool fuse_residual(GemmNode& gemm, const Call& call, Slot y, int index) const {
    const Slot other = addend_in(call, y);
    if (other == kNoSlot || gemm.run != 0) return false;
    const Value& value = graph_.values[other];
    if (made_at_[other] >= index || value.sizes != gemm.y_sizes || value.type != at::kFloat) return false;
    gemm.residual = other;
    return true;
  }

  Graph& graph_;
  std::vector<std::vector<int>> readers_;
  std::vector<int> made_at_;
};

// The latest product that a value comes from, and whether a softmax lies between them.
struct Origin {
  int product = -1;
  bool softmax = false;
  auto operator<=>(const Origin&) const = default;
};

}  // namespace

std::vector<Slot> Node::inputs() const {
  std::vector<Slot> slots;
  if (const auto* gemm = std::get_if<GemmNode>(&work)) {
    slots = {gemm->x, gemm->w, gemm->residual};
  } else {
    for (const Argument& argument : std::get<Call>(work).arguments) {
      slots.insert(slots.end(), argument.slots.begin(), argument.slots.end());
    }
  }
  std::erase(slots, kNoSlot);
  return slots;
}

bool ends_in_sigmoid(const Graph& graph) {
  Slot slot = graph.output;
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::count(node.outputs, slot) == 0) continue;
    const auto* call = std::get_if<Call>(&node.work);
    if (!call) return false;
    // Shapes change nothing, and a quantiser's steps around a sigmoid change little.
    if (!is_one_of(*call, {"aten::reshape", "aten::flatten", "aten::squeeze", "aten::unsqueeze",
                           "aten::select", "aten::to", "aten::clone", "aten::contiguous", "aten::detach",
                           "aten::alias", "aten::clamp", "aten::clamp_", "aten::round_", "aten::mul",
                           "aten::mul_", "aten::div", "aten::add_", "aten::sub"}))
      return is_one_of(*call, {"aten::sigmoid", "aten::sigmoid_"});
    slot = node.inputs().front();
  }
  return false;
}

void remove_unused_nodes(Graph& graph) {
  std::vector<bool> used(graph.values.size());
  used[graph.output] = true;
  std::vector<Node> kept;
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](Slot slot) { return used[slot]; })) continue;
    for (const Slot slot : node.inputs()) used[slot] = true;
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
}

void fuse_into_sites(Graph& graph) {
  Fusion fusion(graph);
  for (int index = 0; index < std::ssize(graph.nodes); ++index) fusion.extend(index);
  remove_unused_nodes(graph);
}

void name_sites(Graph& graph) {
  std::vector<Origin> origins(graph.values.size());
  const auto name_at = [&](int index) -> std::string& {
    return std::get<GemmNode>(graph.nodes[index].work).name;
  };
  std::string last_weight;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    Node& node = graph.nodes[index];
    Origin origin;
    for (const Slot slot : node.inputs()) origin = std::max(origin, origins[slot]);
    auto* gemm = std::get_if<GemmNode>(&node.work);
    if (!gemm) {
      if (is_softmax(std::get<Call>(node.work).name()) && origin.product >= 0 &&
          name_at(origin.product).ends_with("matmul")) {
        name_at(origin.product) = sibling_of(name_at(origin.product), "qk");
        origin.softmax = true;
      }
    } else if (gemm->kind == GemmKind::product) {
      gemm->name =
          origin.softmax ? sibling_of(name_at(origin.product), "av") : sibling_of(last_weight, "matmul");
      origin = {index, false};
    } else {
      if (gemm->name.empty()) gemm->name = gemm->kind == GemmKind::linear ? "linear" : "conv";
      last_weight = gemm->name;
    }
    for (const Slot slot : node.outputs) origins[slot] = origin;
  }
  RepeatedNames names;
  for (Node& node : graph.nodes) {
    auto* gemm = std::get_if<GemmNode>(&node.work);
    if (gemm) gemm->name = names.numbered(gemm->name);
  }
}

}  // namespace abft
