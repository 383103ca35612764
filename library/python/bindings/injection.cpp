#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "commands/options.h"
#include "engine/results/injection_report.h"
#include "library/python/bindings/parts.h"
#include "library/python/bindings/tensors.h"

namespace abft::python {
namespace {

namespace nb = nanobind;

using Memory = std::tuple<std::string, std::uintptr_t, std::size_t>;

std::vector<NamedMemory> named_memory(const std::vector<Memory>& weights) {
  std::vector<NamedMemory> all;
  all.reserve(weights.size());
  for (const auto& [name, begin, bytes] : weights) all.push_back({name, begin, bytes});
  return all;
}

class BoundInjection {
 public:
  BoundInjection(const std::vector<std::string>& words, std::uint32_t trial,
                 const std::vector<Memory>& weights, bool predicts_tokens, nb::handle method)
      : injection_(injection_setup(words), trial, named_memory(weights), predicts_tokens,
                   method.is_none() ? nullptr : own_method(method)) {}

  void calibrate(const nb::callable& run) { injection_.calibrate(run); }
  void set_module(std::string path) { injection_.model().set_module(std::move(path)); }

  nb::object call(int samples, bool is_of_text, const nb::callable& forward) try {
    nb::object outputs;
    failure_ = nullptr;
    injection_.call({samples, is_of_text}, [&] { outputs = forward(); });
    return outputs;
  } catch (const nb::python_error&) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    throw;
  }

  std::string report() { return json_line(injection_json(injection_)); }

 private:
  // PyTorch would turn the method's exception into another on its way out. Python keeps the method
  // alive, as its garbage collector could not see a reference from here.
  OwnMethod own_method(nb::handle method) {
    return [this, method](const std::string& layer, const at::Tensor& w, const at::Tensor& x,
                          const at::Tensor& y) {
      const nb::gil_scoped_acquire gil;
      try {
        return nb::cast<double>(method(layer, object_from(w), object_from(x), object_from(y)));
      } catch (const nb::python_error&) {
        failure_ = std::current_exception();
        throw std::runtime_error("The method failed.");
      }
    };
  }

  std::exception_ptr failure_;
  Injection injection_;
};

}  // namespace

void bind_injection(nb::module_& module) {
  nb::class_<BoundInjection>(module, "Injection")
      .def(nb::init<const std::vector<std::string>&, std::uint32_t, const std::vector<Memory>&, bool,
                    nb::handle>(),
           nb::arg("words"), nb::arg("trial"), nb::arg("weights"), nb::arg("predicts_tokens"),
           nb::arg("method").none())
      .def("calibrate", &BoundInjection::calibrate)
      .def("set_module", &BoundInjection::set_module)
      .def("call", &BoundInjection::call)
      .def("report", &BoundInjection::report);
}

}  // namespace abft::python
