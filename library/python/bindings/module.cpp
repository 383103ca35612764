#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "library/python/bindings/parts.h"

namespace nb = nanobind;

NB_MODULE(_engine, module) {
  using namespace abft;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.attr("version") = ABFT_VERSION;
  module.def("use_resources_in", use_resources_in);
  module.def("cache_home", cache_home);
  module.def("write_file", [](const Path& path, const nb::bytes& bytes) {
    write_file(path, {bytes.c_str(), bytes.size()});
  });
  module.def("csv_text", [](const std::string& rows) {
    return csv_text(OrderedJson::parse(rows).get<std::vector<OrderedJson>>());
  });
  python::bind_program(module);
  python::bind_commands(module);
  python::bind_injection(module);
}
