#pragma once

#include <ATen/core/Tensor.h>
#include <nanobind/nanobind.h>

// Passes tensors between Python and C++ as they are, with no copy. They go through two operators of
// PyTorch's dispatcher, so that the package needs no more of PyTorch than LibTorch has.
namespace abft::python {

// Both need the GIL.
at::Tensor tensor_from(nanobind::handle object);
nanobind::object object_from(const at::Tensor& tensor);

}  // namespace abft::python
