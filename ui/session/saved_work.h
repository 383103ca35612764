#pragma once

#include "engine/results/outputs.h"
#include "ui/session/runs.h"

// Reads and writes the window's files: configs, exports and studies. It knows what is unsaved, and what a
// save must not replace.
namespace abft {

class SavedWork : public QObject {
  Q_OBJECT

 public:
  // The files that the window has open besides the model and the data. Each may only be replaced by saving
  // that same document.
  enum class Document : std::uint8_t { config, study, lesson };

  SavedWork(Sources& sources, ConfigEditor& editor, Measurements& measurements, Runs& runs,
            Messages& messages);

  bool is_modified() const { return !editor_.history().isClean() || runs_.is_modified(); }

  void import_config(const Path& path);
  bool export_config(const Path& path);

  // It needs an open model.
  WindowStudy window_study() const {
    return {measurements_.current_run(), sources_.fingerprint(), runs_.all(),
            measurements_.wanted().allowed_drop};
  }
  const Path& study_path() const { return study_path_; }  // Empty until the open model's work is saved.
  void open_study(const Path& path);
  bool save_study(const Path& path);

  // Adds what results or a study hold to the kept runs.
  bool add_runs_from(const Path& path);

  void note_opened(Document document, const Path& path) { documents_[document] = path; }

  // Protects all that is open, but for the document that is being saved. Every save claims its path from
  // this.
  Outputs outputs(std::optional<Document> saving = {}) const;

 Q_SIGNALS:
  void modified_changed();
  void study_restored();
  void imported_for_other(const abft::Setup& exported, bool applied);

 private:
  void take_config_of(const Setup& opened);
  void restore(const WindowStudy& saved, const Path& path);
  void mark_saved(const Path& path, const std::vector<Run>& runs);

  Sources& sources_;
  ConfigEditor& editor_;
  Measurements& measurements_;
  Runs& runs_;
  Messages& messages_;
  Path study_path_;
  std::map<Document, Path> documents_;
  std::set<Path> files_of_runs_;
};

}  // namespace abft
