#pragma once

#include <nanobind/nanobind.h>

#include "engine/run/setup.h"

// The parts of the extension module. library/python/abft_explorer/_engine.pyi describes them.
namespace abft::python {

struct ModuleProgram {
  std::shared_ptr<const Program> program;
};

void bind_commands(nanobind::module_& module);
void bind_injection(nanobind::module_& module);
void bind_program(nanobind::module_& module);

}  // namespace abft::python
