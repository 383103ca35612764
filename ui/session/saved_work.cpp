#include "ui/session/saved_work.h"

#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/results/printed_results.h"
#include "engine/results/report.h"
#include "ui/text.h"

namespace abft {
namespace {

// A file's word is not taken for sizes and indices that the views rely on.
bool fits(const Snapshot& results, const Subject& subject) {
  const Result& result = results.current;
  const std::size_t layers = subject.info().layers.size();
  const auto in_data = [&](const Prediction& mistake) {
    return mistake.sample >= 0 && mistake.sample < subject.task->samples();
  };
  return result.samples > 0 && result.layers.size() == layers && result.surveys.size() == layers &&
         std::ranges::all_of(result.mistakes, in_data);
}

}  // namespace

SavedWork::SavedWork(Sources& sources, ConfigEditor& editor, Measurements& measurements, Runs& runs,
                     Messages& messages)
    : sources_(sources), editor_(editor), measurements_(measurements), runs_(runs), messages_(messages) {
  connect(&editor.history(), &QUndoStack::cleanChanged, this, &SavedWork::modified_changed);
  connect(&runs, &Runs::changed, this, &SavedWork::modified_changed);
  connect(&sources, &Sources::opened, this, [this] { study_path_.clear(); });
  connect(&sources, &Sources::ready, this, &SavedWork::take_config_of);
}

// A setup that names a file also brings its settings. Either way the measuring starts.
void SavedWork::take_config_of(const Setup& opened) {
  const bool has_file = !opened.config_path.empty();
  if (has_file)
    note_opened(extension_of(opened.config_path) == ".study" ? Document::study : Document::config,
                opened.config_path);
  const Config config = with_models_formats(has_file ? opened.config : editor_.config(),
                                            sources_.evaluator()->subject().info());
  if (config == editor_.config()) return measurements_.resume();
  const bool was_clean = editor_.history().isClean();
  editor_.change(config, has_file ? "import" : "the model's formats");
  if (was_clean && !has_file) editor_.history().clear();
}

void SavedWork::import_config(const Path& path) {
  messages_.attempt([&] {
    const Setup exported = Setup::from_config(path);
    const Evaluator* open = sources_.evaluator();
    const bool names_sources = !exported.exported_sha256.empty();
    if (names_sources && !open) return sources_.open(exported);
    const bool same_sources = names_sources && exported.exported_sha256 == open->subject().info().sha256 &&
                              portable_name(exported.data) == portable_name(sources_.setup().data);
    const bool applies = !open || messages_.attempt([&] { exported.check_config(open->subject().info()); });
    if (applies) {
      note_opened(Document::config, path);
      editor_.change(open ? with_models_formats(exported.config, open->subject().info()) : exported.config,
                     "import");
      editor_.history().setClean();
      if (same_sources) sources_.select_samples(exported.selection);
      Q_EMIT messages_.informed("Imported " + qt(path.string()));
    }
    if (names_sources && !same_sources) Q_EMIT imported_for_other(exported, applies);
  });
}

bool SavedWork::export_config(const Path& path) {
  return messages_.attempt([&] {
    const Evaluator* open = sources_.evaluator();
    const Config config = editor_.active_config();
    outputs(Document::config).claim(path);
    if (open) within(path, [&] { check_exportable(config, open->subject().info(), path); });
    const Result result =
        measurements_.current_is_final() ? measurements_.results().current : Result{.config = config};
    if (result.samples == 0 && !is_whole_export(path))
      throw InputError("The config has no measured thresholds yet. Wait for a result, or export JSON.");
    const OrderedJson json =
        open ? export_json(open->subject(), open->selection(), result) : to_json({config, {}});
    write_file(path, within("The config", [&] { return export_text(json, path); }));
    if (is_whole_export(path)) editor_.history().setClean();
    Q_EMIT messages_.informed("Exported " + qt(path.string()) +
                              (result.samples > 0 ? ", measured on " + qt(grouped_text(result.samples)) +
                                                        ' ' + qt(result.measures.task->samples)
                                                  : ", not yet measured"));
  });
}

void SavedWork::open_study(const Path& path) {
  messages_.attempt([&] {
    const WindowStudy saved = read_window_study(path);
    sources_.open(Setup::from({saved.current.results.current.config, saved.current.from}, path),
                  [this, saved, path] { restore(saved, path); });
  });
}

void SavedWork::restore(const WindowStudy& saved, const Path& path) {
  const Run& run = saved.current;
  const Subject& subject = sources_.evaluator()->subject();
  const bool still_holds = run.revision == kEngineRevision && sources_.fingerprint() == saved.fingerprint &&
                           run.from.model_sha256 == subject.info().sha256 && fits(run.results, subject);
  measurements_.restore(run.results, saved.allowed_drop, still_holds);
  std::vector<Run> pins = saved.pins;
  if (run.results.current.samples > 0 && run.revision != kEngineRevision) {
    pins.emplace_back(as_pin(run)).is_shown = false;
    Q_EMIT messages_.informed(QString("The saved results are from engine revision %1. They are kept on the "
                                      "Runs page, and measured anew.")
                                  .arg(run.revision));
  } else if (run.results.current.samples > 0 && !still_holds) {
    Q_EMIT messages_.informed(
        "The saved results may not hold for this model and data, so they are measured anew.");
  }
  mark_saved(path, pins);
  Q_EMIT study_restored();
}

bool SavedWork::save_study(const Path& path) {
  return messages_.attempt([&] {
    if (!sources_.evaluator())
      throw InputError("A study needs an open model. Export the config to keep the settings.");
    outputs(Document::study).claim(path);
    sources_.wait_for_fingerprint();  // Without it, the study would reopen as if its data had changed.
    write_window_study(path, window_study());
    mark_saved(path, runs_.all());
    Q_EMIT messages_.informed("Saved " + qt(path.string()));
  });
}

bool SavedWork::add_runs_from(const Path& path) {
  return messages_.attempt([&] {
    runs_.add(read_runs(path));
    files_of_runs_.insert(path);
  });
}

void SavedWork::mark_saved(const Path& path, const std::vector<Run>& runs) {
  note_opened(Document::study, path);
  study_path_ = path;
  editor_.history().setClean();
  runs_.set_saved(runs);
}

Outputs SavedWork::outputs(std::optional<Document> saving) const {
  Outputs outputs;
  if (sources_.evaluator()) outputs.protect(sources_.evaluator()->subject());
  for (const auto& [document, path] : documents_) {
    if (document != saving) outputs.protect(path, "an input that the window has opened");
  }
  for (const Path& path : files_of_runs_) {
    if (saving != Document::study || path != study_path_)
      outputs.protect(path, "an input that the window has opened");
  }
  return outputs;
}

}  // namespace abft
