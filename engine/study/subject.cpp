#include "engine/study/subject.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/files.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/study/calibrator.h"
#include "engine/study/file_digests.h"
#include "engine/study/label_choice.h"
#include "engine/study/label_guard.h"
#include "engine/study/preprocessing_guard.h"

namespace abft {
namespace {

std::vector<int> checked_labels(const ModelInfo& model, const Dataset& data, CleanProbe& probe,
                                std::vector<std::string>& notes) {
  const Labels named = data.labels.named();
  const Reading reading =
      choose_reading(named, readings_of(named, model.classes, model.source), probe, notes);
  std::vector<int> labels = named.values;
  for (int& label : labels) label = reading.classes[label];
  check_assumed_levels(model, data, labels, probe);
  const auto evidence = better_assignment(named, reading, model.classes, probe);
  if (!evidence) return labels;
  if (!model.source.names_classes()) {
    throw InputError(
        "has labels that fit the model's classes far better in another order: " + *evidence +
        ". Correct the labels, or list them in the model's order with --classes, which then stands.");
  }
  notes.push_back("The order of --classes stands, though " + *evidence + '.');
  return labels;
}

std::string text_of(const Preprocessing& steps) {
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", fmt::join(steps.size.list(), ","),
                     fmt::join(steps.mean, ","), fmt::join(steps.deviation, ","), steps.white, steps.bicubic,
                     static_cast<int>(steps.resizing.value_or(Resizing::keep_aspect)), steps.crop.value_or(0),
                     fmt::join(steps.resized, ","), steps.crop_rounds_down, steps.whole_at_input_size);
}

}  // namespace

Subject::Subject(std::shared_ptr<const Model> opened_model, std::shared_ptr<const Dataset> opened_data,
                 int threads, const Monitor& monitor)
    : model(std::move(opened_model)),
      data(std::move(opened_data)),
      notes(info().notes),
      calibrator(std::make_shared<Calibrator>()) {
  if (!data)
    throw InputError(info().source.name +
                     ": has no data to run on. Give --data, or open some in the window.");
  notes.insert(notes.end(), data->notes.begin(), data->notes.end());
  within(data->name, [&] {
    if (data->image_size && data->image_size->channels != info().input.channels) {
      throw InputError(
          fmt::format("has images of {}, but {} takes {}. Give a model and data that belong together.",
                      size_text(data->image_size->list()), printable(info().source.name),
                      size_text(info().input.list())));
    }
    check_assumed_size(info(), *data, notes);
    CleanProbe probe(*model, *data, threads, monitor);
    if (!data->labels.values.empty()) labels = checked_labels(info(), *data, probe, notes);
  });
  digests = std::make_shared<FileDigests>(data->name, threads);
}

Activations Subject::prepare(std::span<const Index> images, int first_slot, int threads) const {
  const auto load = [&](int slot) { return data->load(images[slot - first_slot], info().input.channels); };
  return within(data->name, [&] {
    return model->prepare({first_slot, first_slot + static_cast<int>(images.size())}, load, threads);
  });
}

Provenance Subject::provenance(const Selection& selection) const {
  ModelSource source = info().source;
  source.name = portable_name(source.name);
  if (source.names_classes_in_a_file()) source.classes = portable_name(source.classes);
  return {source, info().sha256, portable_name(data->name), selection};
}

std::string Subject::fingerprint(const Monitor& monitor) const {
  return sha256(fmt::format("{}\n{}\n{}\n{} {}\n{}", info().sha256, info().design,
                            text_of(info().preprocessing), digests->of(*data->files, monitor),
                            data->array_name, fmt::join(labels, ",")))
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
