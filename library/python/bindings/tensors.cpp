#include "library/python/bindings/tensors.h"

#include <torch/library.h>

#include "engine/model/graph/interceptor.h"

namespace abft::python {
namespace {

thread_local at::Tensor in_passing;

nanobind::object operator_named(const char* name) {
  return nanobind::module_::import_("torch").attr("ops").attr("abft_explorer").attr(name).attr("default");
}

}  // namespace

TORCH_LIBRARY(abft_explorer, library) {
  library.def("put(Tensor tensor) -> ()", [](const at::Tensor& tensor) { in_passing = tensor; });
  library.def("take() -> Tensor", [] { return std::exchange(in_passing, {}); });
}

at::Tensor tensor_from(nanobind::handle object) {
  const Unintercepted unintercepted;
  operator_named("put")(object);
  return std::exchange(in_passing, {});
}

nanobind::object object_from(const at::Tensor& tensor) {
  const Unintercepted unintercepted;
  in_passing = tensor;
  return operator_named("take")();
}

}  // namespace abft::python
