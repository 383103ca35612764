#pragma once

#include <unordered_map>

#include "engine/model/graph/interceptor.h"
#include "engine/model/program.h"

// Records the operators that a program calls, as a graph.
namespace abft {

struct Trace {
  Graph graph;
  at::Tensor logits;
  std::vector<at::Tensor> row_sums;  // For each GEMM node, a fingerprint of each row of its operands.
};

// Where the logits only have to be finite, linear layers are not multiplied out. They still pass on NaN and
// Inf.
enum class Logits : std::uint8_t { exact, only_finite };

// Runs the program once, and records the operators that reach LibTorch's dispatcher.
Trace trace(const Program& program, const at::Tensor& images, Logits wanted, const Monitor& monitor);

// What an importer knows of a GEMM, and its tensors do not show.
struct GemmFacts {
  std::string name;
  Quantisation quantisation;
};

// Outside a trace, it does nothing.
void describe_next_gemm(GemmFacts facts);

class Tracer final : public Interceptor {
 public:
  Tracer(const Program& program, const at::Tensor& images, Logits wanted, const Monitor& monitor);

  void dispatch(const c10::OperatorHandle& op, Stack& stack) override;

  // It adds the operator to the graph, unless its result is the same for every image.
  void record(const c10::OperatorHandle& op, Stack& stack) override;
  at::Tensor add_gemm(GemmNode gemm, const at::Tensor& w, const at::Tensor& x,
                      const at::Tensor& bias) override;
  bool varies(const c10::IValue& value) const override;
  bool passes_as_weight(const c10::IValue& value) const override { return !varies(value); }
  bool can_multiply(const at::Tensor& operand) const override { return operand.scalar_type() == at::kFloat; }
  bool has_several_windows(const at::Tensor& images) const override {
    return images.size(0) > trace_.graph.batch;
  }

  Trace finish(const at::Tensor& logits);

  GemmFacts next_gemm;

 private:
  // Weak references keep addresses from being reused, without keeping the data alive.
  struct Known {
    c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> tensor;
    Slot slot = kNoSlot;
    std::size_t writes_seen = 0;
    std::string name;
  };
  struct Write {
    Slot slot;
    at::TensorGeometry place;
  };
  struct Memory {
    c10::weak_intrusive_ptr<c10::StorageImpl> storage;
    std::vector<Write> writes;
  };

  Known& known(const at::Tensor& tensor);
  std::span<const Write> writes_to(const at::Tensor& tensor) const;
  Slot add_value(const at::Tensor& tensor, bool constant);
  Slot define(const at::Tensor& tensor);
  Slot read(const at::Tensor& tensor);
  Slot overlay(Slot old, const at::Tensor& tensor, const Write& write);
  Argument argument_for(const c10::IValue& value);
  void preserve_constants_in(const at::Tensor& tensor);
  void fold(const c10::OperatorHandle& op, std::vector<c10::IValue>& stack);

  const Monitor& monitor_;
  bool fingerprints_;
  Logits wanted_;
  int operators_ = 0;
  Trace trace_;
  std::unordered_map<const c10::TensorImpl*, Known> tensors_;
  std::unordered_map<const c10::StorageImpl*, Memory> memory_;
};

// Throws for an operator that must not or cannot run, and notes one that multiplies unprotected.
void vet(Tracer& tracer, const c10::OperatorHandle& op, const std::vector<c10::IValue>& stack);

}  // namespace abft
