// The session's pinned runs and studies, and what its saves must leave alone.
#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/study/report.h"
#include "ui/session/session.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr std::size_t kMostPins = 100;

// A file's word is not taken for sizes and indices that the views rely on.
bool fits(const Snapshot& results, const Subject& subject) {
  const Result& result = results.current;
  const std::size_t layers = subject.info().layers.size();
  const auto in_data = [&](const Mistake& mistake) {
    return mistake.image >= 0 && mistake.image < subject.data->size;
  };
  return result.images > 0 && result.layers.size() == layers && result.surveys.size() == layers &&
         std::ranges::all_of(result.mistakes, in_data);
}

// A pin keeps the figures and the config's own curve, and then `accurate`'s, which relative overheads need.
Run as_pin(Run run) {
  Snapshot& results = run.results;
  results.current.layers.clear();
  results.current.surveys.clear();
  results.current.mistakes.clear();
  const std::optional<Method> own = results.curves.empty() ? std::nullopt : results.curves.front().method;
  std::erase_if(results.curves,
                [&](const Curve& curve) { return curve.method != own && curve.method != Method::accurate; });
  return run;
}

}  // namespace

Run Session::current_run() const {
  const Subject& subject = study_->subject();
  const Config config = active_config();
  Run run{conditions_text(config, subject.info()), subject.provenance(study_->selection()),
          current_stale_ ? Snapshot{.over = over_} : shown_, kEngineRevision};
  run.results.current.config = config;
  for (Curve& curve : run.results.curves) {
    for (CurvePoint& point : is_stale(curve) ? curve.points : std::span<CurvePoint>())
      point = {point.x, point.y};
  }
  return run;
}

void Session::set_pins(std::vector<Run> pins, bool modified) {
  pins_ = std::move(pins);
  pins_modified_ = modified;
  Q_EMIT modified_changed();
  Q_EMIT results_changed();
}

void Session::pin() {
  attempt([&] {
    if (!study_ || current_stale_)
      throw InputError("Nothing is measured for these settings yet. Pin the run once it has figures.");
    if (pins_.size() >= kMostPins) throw InputError("100 runs are pinned. Remove one first.");
    std::vector<Run> pins = pins_;
    pins.push_back(as_pin(current_run()));
    set_pins(pins, true);
    Q_EMIT informed(QString("Pinned as run %1.").arg(pins.size()));
  });
}

void Session::unpin(std::size_t index) {
  std::vector<Run> pins = pins_;
  pins.erase(pins.begin() + static_cast<std::ptrdiff_t>(index));
  set_pins(pins, true);
}

void Session::open_study(const Path& path) {
  attempt([&] {
    const Notebook saved = read_notebook(path);
    open(Setup::from({saved.current.results.current.config, saved.current.from}, path), saved);
  });
}

void Session::restore(const Notebook& saved, const Path& path, const std::string& fingerprint) {
  const Snapshot& results = saved.current.results;
  vary(results.over);
  shown_.over = results.over;
  std::vector<Run> pins = saved.pins;
  if (saved.current.revision != kEngineRevision) {
    if (results.current.images > 0) {
      pins.push_back(as_pin(saved.current));
      Q_EMIT informed(
          QString(
              "The saved results are from engine revision %1. They are kept as pin %2, and measured anew.")
              .arg(saved.current.revision)
              .arg(pins.size()));
    }
  } else if (fingerprint == saved.fingerprint &&
             saved.current.from.model_sha256 == study_->subject().info().sha256 &&
             fits(results, study_->subject())) {
    explorer_.stop();
    take(results);
    exploring_ = false;
  } else if (results.current.images > 0) {
    Q_EMIT informed("The saved results may not hold for this model and data, so they are measured anew.");
  }
  study_path_ = path;
  history_.setClean();
  set_pins(pins, false);
  Q_EMIT study_restored();
}

Outputs Session::outputs(std::optional<Document> saving) const {
  Outputs outputs;
  if (study_) outputs.protect(study_->subject());
  for (const auto& [document, path] : documents_) {
    if (document != saving) outputs.protect(path, "an input that the window has opened");
  }
  return outputs;
}

bool Session::save_study(const Path& path) {
  return attempt([&] {
    if (!study_) throw InputError("A study needs an open model. Export the config to keep the settings.");
    outputs(Document::study).claim(path);
    // Without it, the study would reopen as if its data had changed.
    if (fingerprint_.empty()) fingerprint_ = study_->subject().fingerprint();
    write_notebook(path, notebook());
    note_opened(Document::study, path);
    study_path_ = path;
    history_.setClean();
    set_pins(pins_, false);
    Q_EMIT informed("Saved " + qt(path.string()));
  });
}

}  // namespace abft
