#pragma once

#include <unordered_map>

#include "engine/model/graph/graph.h"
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

// The recorder, as the rules for single operators see it. ATen calls made by a rule are traced in turn.
class Tracer {
 public:
  Tracer(const Program& program, const at::Tensor& images, Logits wanted, const Monitor& monitor);

  void dispatch(const c10::OperatorHandle& op, std::vector<c10::IValue>& stack);

  // Runs an operator as it is, and adds it to the graph unless its result is the same for every image.
  void record(const c10::OperatorHandle& op, std::vector<c10::IValue>& stack);

  // `w` is the left operand of a product, or else the weight. Only a constant bias is allowed.
  at::Tensor add_gemm(GemmNode gemm, const at::Tensor& w, const at::Tensor& x, const at::Tensor& bias = {});
  void note_uncovered(const std::string& operation, const std::string& reason);
  bool varies(const c10::IValue& value) const;
  int batch() const { return trace_.graph.batch; }

  Trace finish(const at::Tensor& logits);

  // An interpreter may wrap what passes through it, so the first failure is kept.
  std::exception_ptr failure;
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

inline constexpr c10::DispatchKey kTracingKey = c10::DispatchKey::DeferredInit;

// Replaces an operator that holds a GEMM by GEMM nodes and traced calls. False for any other operator.
bool lower(Tracer& tracer, const c10::OperatorHandle& op, std::vector<c10::IValue>& stack);

// Throws for an operator that must not or cannot run, and notes one that multiplies unprotected.
void vet(Tracer& tracer, const c10::OperatorHandle& op, const std::vector<c10::IValue>& stack);

}  // namespace abft
