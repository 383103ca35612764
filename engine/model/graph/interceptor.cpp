#include "engine/model/graph/interceptor.h"

#include <torch/library.h>

namespace abft {
namespace {

thread_local Interceptor* active_interceptor = nullptr;

void intercept(const c10::OperatorHandle& op, Interceptor::Stack* stack) {
  // A thread that a model starts inherits the dispatch key, but no interceptor.
  if (!active_interceptor) {
    const Unintercepted unintercepted;
    return op.callBoxed(stack);
  }
  // An interpreter keeps its own values below the arguments.
  const auto first = stack->end() - std::ssize(op.schema().arguments());
  Interceptor::Stack own(std::make_move_iterator(first), std::make_move_iterator(stack->end()));
  stack->erase(first, stack->end());
  try {
    active_interceptor->dispatch(op, own);
  } catch (...) {
    if (!active_interceptor->failure) active_interceptor->failure = std::current_exception();
    throw;
  }
  std::ranges::move(own, std::back_inserter(*stack));
}

}  // namespace

TORCH_LIBRARY_IMPL(_, DeferredInit, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&intercept>());
}

void Interceptor::note_uncovered(const std::string& operation, const std::string& reason) {
  auto same = std::ranges::find_if(
      uncovered, [&](const Uncovered& one) { return one.operation == operation && one.reason == reason; });
  if (same == uncovered.end()) same = uncovered.insert(same, {operation, reason});
  ++same->calls;
}

Intercepting::Intercepting(Interceptor& interceptor)
    : outer_(std::exchange(active_interceptor, &interceptor)) {}

Intercepting::~Intercepting() { active_interceptor = outer_; }

Interceptor* Intercepting::active() { return active_interceptor; }

}  // namespace abft
