#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "commands/command_line.h"
#include "engine/common/error.h"
#include "library/python/bindings/parts.h"

namespace abft::python {
namespace {

namespace nb = nanobind;

// One thread runs it, while another asks for its progress. So no worker ever waits for the GIL.
class Job {
 public:
  using Progress = std::tuple<std::string, std::uint64_t, std::uint64_t>;

  std::string run(const std::vector<std::string>& words, const std::optional<ModuleProgram>& model,
                  const std::optional<Path>& data_file) try {
    const auto note = [this](std::string_view task, std::uint64_t done, std::uint64_t total) {
      const std::scoped_lock lock(mutex_);
      progress_ = {std::string(task), done, total};
    };
    return json_line(run_command(words, {model ? model->program : nullptr, data_file.value_or("")},
                                 {stop_.get_token(), note}));
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw std::runtime_error(explain(error));
  }

  void stop() const { stop_.request_stop(); }

  Progress progress() {
    const std::scoped_lock lock(mutex_);
    return progress_;
  }

 private:
  mutable std::stop_source stop_;
  std::mutex mutex_;
  Progress progress_;
};

}  // namespace

void bind_commands(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def(nb::init<>())
      .def("run", &Job::run, nb::arg("words"), nb::arg("model").none(), nb::arg("data_file").none(),
           nb::call_guard<nb::gil_scoped_release>())
      .def("stop", &Job::stop)
      .def("progress", &Job::progress);
}

}  // namespace abft::python
