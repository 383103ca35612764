#include "app/cli/commands.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

Subject open_subject(const Setup& setup, const Monitor& monitor) {
  Subject subject = setup.open(monitor);
  if (const auto note = setup.check_config(subject.info())) subject.notes.push_back(*note);
  return subject;
}

std::optional<Path> output_path(const Options& options, const std::string& name,
                                std::span<const Path> more_inputs) {
  const std::optional<std::string> path = options.given(name);
  if (!path) return std::nullopt;
  return within("--" + name + ' ' + *path, [&] {
    const Setup setup = options.setup();
    std::vector<Path> inputs{setup.model.name, setup.data, Path(setup.data) / "labels.csv",
                             setup.config_path};
    inputs.insert(inputs.end(), more_inputs.begin(), more_inputs.end());
    for (const Path& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(*path, input, missing))
        throw InputError("is also an input of this run. Give another name.");
    }
    const OutputFile trial(*path);
    return Path(*path);
  });
}

std::string heading_of(const Circumstances& of) {
  const Selection& selection = of.selection;
  return fmt::format("{} on {}{} images of {}{}, on the {}", printable(of.model.source.name),
                     selection.margin > 0 ? "up to " : "", grouped_text(selection.images.value_or(0)),
                     printable(of.data),
                     selection.trials > 1 ? fmt::format(", {} trials each", selection.trials) : "",
                     of.model.device == Device::cuda ? "GPU" : "CPU");
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) within("Standard output", fail_to_write);
}

void print_coverage(const ModelInfo& model) {
  if (model.uncovered.empty()) return;
  fmt::print("\nThese operators multiply too, but get neither faults nor checks:\n");
  std::vector<Row> rows;
  rows.reserve(model.uncovered.size());
  for (const Uncovered& one : model.uncovered)
    rows.push_back({fmt::format("  {} × {}", one.calls, one.operation), one.reason});
  print_table(rows, 2);
}

}  // namespace abft
