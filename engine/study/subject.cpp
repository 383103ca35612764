#include "engine/study/subject.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/files.h"
#include "engine/common/text.h"
#include "engine/study/calibrator.h"

namespace abft {

Subject::Subject(std::shared_ptr<const Model> opened_model, std::shared_ptr<const Dataset> opened_data)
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
    labels = resolve_labels(data->labels, info().classes);
  });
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
  return {source, info().sha256, portable_name(data->name), selection};
}

std::string Subject::fingerprint() const {
  constexpr Index kSamples = 8;
  double squares = 0;
  for (Index sample = 0; sample < kSamples; ++sample) {
    const Index image = sample * data->size / kSamples;
    for (const float logit : model->run({.from = prepare({&image, 1}, 0), .images = {0, 1}}).logits)
      squares += logit * logit;
  }
  return sha256(fmt::format("{} {:.3e} {}", data->size, squares, fmt::join(labels, ","))).substr(0, 16);
}

}  // namespace abft
