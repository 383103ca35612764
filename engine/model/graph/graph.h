#pragma once

#include <variant>

#include "engine/model/graph/gemm_node.h"
#include "engine/model/model_info.h"

// Describes a traced model as a list of GEMM nodes and other ATen calls.
namespace abft {

// A value, or tensors from slots. In a list, kNoSlot stands for None.
struct Argument {
  enum class Form : std::uint8_t { value, tensor, tensors, optional_tensors };

  Form form = Form::value;
  c10::IValue value;
  std::vector<Slot> slots;
  bool written = false;  // The operator works in place on it, so it gets a copy where others still read it.
};

struct Call {
  c10::OperatorHandle op;
  std::vector<Argument> arguments;

  const std::string& name() const { return op.operator_name().name; }
};

// No node changes its inputs, so a pass can resume from the slots that are alive at any point.
struct Node {
  std::variant<Call, GemmNode> work;
  std::vector<Slot> outputs;

  std::vector<Slot> inputs() const;
};

struct Value {
  std::vector<std::int64_t> sizes;
  at::ScalarType type = at::kFloat;
  at::Tensor constant;  // Undefined where it depends on the samples.
};

struct Graph {
  static constexpr Slot kInput = 0;

  int batch = 1;
  std::vector<Value> values;  // By slot.
  std::vector<Node> nodes;
  Slot output = kNoSlot;
  std::vector<Uncovered> uncovered;
  bool predicts_tokens =
      false;  // Its input is a window of tokens, and its output has a row of logits for each.
};

// Visits the tensors in a value or a list of them, in order.
template <class Visit>
void for_each_tensor(const c10::IValue& value, Visit&& visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const c10::IValue& item : value.toListRef()) {
    if (item.isTensor() && item.toTensor().defined()) visit(item.toTensor());
  }
}

// Whether the output is a probability rather than a logit.
bool ends_in_sigmoid(const Graph& graph);

void remove_unused_nodes(Graph& graph);

// Moves a bias, batch norm, residual addition and ReLU into the GEMM node whose output only they read.
void fuse_into_sites(Graph& graph);

// Names attention's two products after their module, and numbers repeated names.
void name_sites(Graph& graph);

}  // namespace abft
