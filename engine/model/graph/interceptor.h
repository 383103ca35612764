#pragma once

#include "engine/model/graph/graph.h"

// Takes the operators that a model calls from LibTorch's dispatcher, and opens those that hold GEMMs.
namespace abft {

// It comes before autograd, so that an operator such as `linear` arrives whole.
inline constexpr c10::DispatchKey kInterceptionKey = c10::DispatchKey::DeferredInit;

// Records a model's operators, or runs them. ATen calls that it makes are intercepted in turn.
class Interceptor {
 public:
  using Stack = std::vector<c10::IValue>;

  virtual ~Interceptor() = default;

  virtual void dispatch(const c10::OperatorHandle& op, Stack& stack) = 0;

  // Runs an operator as it is.
  virtual void record(const c10::OperatorHandle& op, Stack& stack) = 0;

  // `w` is the left operand of a product, or else the weight. The bias has to pass as a weight too.
  virtual at::Tensor add_gemm(GemmNode gemm, const at::Tensor& w, const at::Tensor& x,
                              const at::Tensor& bias) = 0;

  // Whether a value depends on the samples.
  virtual bool varies(const c10::IValue& value) const = 0;
  virtual bool passes_as_weight(const c10::IValue& value) const = 0;
  virtual bool can_multiply(const at::Tensor& operand) const = 0;
  virtual bool has_several_windows(const at::Tensor& images) const = 0;

  void note_uncovered(const std::string& operation, const std::string& reason);

  std::vector<Uncovered> uncovered;

  // An interpreter may wrap what passes through it, so the first failure is kept.
  std::exception_ptr failure;
};

// While it lives, this thread's operators go to an interceptor.
class Intercepting {
 public:
  explicit Intercepting(Interceptor& interceptor);
  Intercepting(const Intercepting&) = delete;
  Intercepting& operator=(const Intercepting&) = delete;
  ~Intercepting();

  static Interceptor* active();

 private:
  Interceptor* outer_;
  c10::impl::IncludeDispatchKeyGuard key_{kInterceptionKey};
};

struct Unintercepted {
  c10::impl::ExcludeDispatchKeyGuard guard{kInterceptionKey};
};

// Replaces an operator that holds a GEMM by GEMMs and other calls. False for any other operator.
bool lower(Interceptor& interceptor, const c10::OperatorHandle& op, Interceptor::Stack& stack);
bool holds_gemm(const c10::OperatorHandle& op);

// The operator without its namespace, or the underscores of private and in-place forms.
std::string plain_name_of(const c10::OperatorHandle& op);

// Null unless the operator multiplies.
const char* why_unprotected(const std::string& plain_name);

}  // namespace abft
