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

std::unique_ptr<Study> open_study(const Setup& setup, const Monitor& monitor, bool keep_logits) {
  // One pass over the images has no use for them afterwards.
  return std::make_unique<Study>(open_subject(setup, monitor), setup.selection,
                                 StudyOptions{setup.threads, keep_logits, {.inputs = 0}});
}

std::optional<Path> output_path(const Options& options, const std::string& name) {
  const std::optional<std::string> path = options.given(name);
  if (!path) return std::nullopt;
  return within("--" + name + ' ' + *path, [&] {
    const Setup setup = options.setup();
    for (const Path& input : {Path(setup.model.name), Path(setup.data), Path(setup.data) / "labels.csv",
                              Path(setup.config_path)}) {
      std::error_code missing;
      if (std::filesystem::equivalent(*path, input, missing))
        throw InputError("is also an input of this run. Give another name.");
    }
    const OutputFile trial(*path);
    return Path(*path);
  });
}

std::string heading_of(const Study& study) {
  const Subject& subject = study.subject();
  const Selection& selection = study.selection();
  return fmt::format("{} on {} images of {}{}, on the {}", printable(subject.info().source.name),
                     grouped_text(selection.images.value_or(0)), printable(subject.data->name),
                     selection.trials > 1 ? fmt::format(", {} trials each", selection.trials) : "",
                     subject.info().device == Device::cuda ? "GPU" : "CPU");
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
