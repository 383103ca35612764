#include "engine/run/subject.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/files.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/data/input_forms.h"
#include "engine/run/calibrator.h"
#include "engine/run/file_digests.h"

namespace abft {

Subject::Subject(std::shared_ptr<const Model> opened_model, std::shared_ptr<const Dataset> opened_data,
                 int threads, const Monitor& monitor)
    : model(std::move(opened_model)),
      data(std::move(opened_data)),
      notes(info().notes),
      calibrator(std::make_shared<Calibrator>()) {
  if (!data)
    throw InputError(info().source.name +
                     ": has no data to run on. Give --data, or open some in the window.");
  data = within(data->name,
                [&] { return std::make_shared<const Dataset>(as_inputs(*data, info().preprocessing)); });
  notes.insert(notes.end(), data->notes.begin(), data->notes.end());
  task = open_task(model, data, notes, threads, monitor);
  digests = std::make_shared<FileDigests>(data->name, threads);
}

Provenance Subject::provenance(const Selection& selection) const {
  ModelSource source = info().source;
  source.name = portable_name(source.name);
  if (source.names_classes_in_a_file()) source.classes = portable_name(source.classes);
  if (!source.tokenizer.empty()) source.tokenizer = portable_name(source.tokenizer);
  return {source, info().sha256, portable_name(data->name), selection};
}

std::string Subject::fingerprint(const Monitor& monitor) const {
  return sha256(fmt::format("{}\n{}\n{}\n{} {}\n{}", info().sha256, info().design, task->preparation(),
                            digests->of(*data->files, monitor), data->array_name,
                            fmt::join(task->labels(), ",")))
      .substr(0, 16);
}

std::optional<std::string> Subject::fingerprint_within(double seconds) const {
  std::stop_source deadline;
  std::optional<Stopwatch> reading;
  const auto on_progress = [&](std::string_view /*task*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {
    if (!reading) reading.emplace();
    if (reading->seconds() >= seconds) deadline.request_stop();
  };
  try {
    return fingerprint({deadline.get_token(), on_progress});
  } catch (const Stopped&) {
    return std::nullopt;
  }
}

}  // namespace abft
