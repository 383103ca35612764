#pragma once

#include <QObject>
#include <QUndoStack>

#include "engine/study/notebook.h"
#include "engine/study/outputs.h"
#include "ui/session/job_thread.h"

namespace abft {

// What the window shows and edits: the open model and data, the config with its history, and the results.
// All engine work runs on other threads, and failures arrive as signals and change nothing.
class Session : public QObject {
  Q_OBJECT

 public:
  static constexpr Index kUsualImages = 2000;

  // Layers by their index. None means the defaults.
  using Targets = std::vector<int>;

  // The files that the window has open besides the model and the data. Each may only be replaced by saving
  // that same document.
  enum class Document : std::uint8_t { config, study, results, lesson };

  explicit Session(const Setup& start);

  const Setup& setup() const { return setup_; }  // Of what is open.
  const Study* study() const { return study_.get(); }
  std::span<const Layer> layers() const;
  const Config& config() const { return config_; }
  Config active_config() const;  // Without settings for layers that the open model lacks.
  LayerSettings settings_of(const Targets& targets) const;  // Of the first.
  double highest_ber() const;
  QUndoStack& history() { return history_; }

  // One selection for all views, in rising order.
  const Targets& selection() const { return selection_; }
  void select(Targets targets);

  // Until an edit has its first estimates, the last ones stay, marked as stale.
  const Snapshot& results() const { return shown_; }
  bool current_is_stale() const { return current_stale_; }
  bool is_stale(const Curve& curve) const { return !fresh_curves_.contains(curve.method); }
  bool is_busy() const { return exploring_ || opening_; }
  bool is_opening() const { return opening_; }
  bool is_complete() const { return progress_ == 1; }
  double progress() const { return progress_; }

  // A setup that names a config file also brings its settings.
  void open(const Setup& setup) { open(setup, {}); }
  void vary(Over over);
  bool compares(Method method) const { return compared_.contains(method); }
  void compare(Method method,
               bool wanted);  // Whether it gets a curve beside that of the config's own method.
  void select_images(const Selection& selection);
  void stop();
  void resume();

  // Edits with the same `gesture`, other than 0, are one step of undo.
  void edit(const Targets& targets, Field field, const QString& text, int gesture = 0);
  void reset(const Targets& targets);
  void change(const Config& config, const QString& description, int gesture = 0);
  int begin_gesture() { return ++gestures_; }
  void import_config(const Path& path);
  bool export_config(const Path& path);

  // Both need an open model. Results that are stale are left out.
  Run current_run() const;
  Notebook notebook() const { return {current_run(), fingerprint_, pins_}; }

  const std::vector<Run>& pins() const { return pins_; }
  void pin();
  void unpin(std::size_t index);

  bool is_modified() const { return !history_.isClean() || pins_modified_; }
  const Path& study_path() const { return study_path_; }  // Empty until the open model's work is saved.
  void open_study(const Path& path);
  bool save_study(const Path& path);

  void note_opened(Document document, const Path& path) { documents_[document] = path; }

  // Protects all that is open, but for the document that is being saved. Every save claims its path from
  // this.
  Outputs outputs(std::optional<Document> saving = {}) const;

  // Runs a step, and turns bad input into the `failed` signal.
  bool attempt(const std::function<void()>& step);

 Q_SIGNALS:
  void about_to_open();
  void opened();
  void study_restored();
  void selection_changed();
  void modified_changed();
  void config_changed();
  void results_changed();
  void activity_changed(const QString& task, double share);  // A negative share is unknown.
  void failed(const QString& message);
  void informed(const QString& message);
  void open_failed(const QString& message, const abft::Setup& tried, bool mismatch);
  void imported_for_other(const abft::Setup& exported, bool applied);

 private:
  class Change;

  void apply(const Config& config);
  void open(const Setup& setup, const std::optional<Notebook>& saved);
  void adopt(const Setup& setup, std::shared_ptr<Study> study);
  void restore(const Notebook& saved, const Path& path, const std::string& fingerprint);
  void set_pins(std::vector<Run> pins, bool modified);
  void take(Snapshot snapshot);
  Monitor monitor_of(const std::stop_token& stop, bool opening);

  Setup setup_;
  Config config_;  // Keeps settings for layers of earlier models, so that opening another loses nothing.
  QUndoStack history_;
  int gestures_ = 0;
  std::shared_ptr<Study> study_;
  std::string fingerprint_;  // Empty for a moment after opening.
  Targets selection_;
  std::vector<Run> pins_;
  bool pins_modified_ = false;
  Path study_path_;
  std::map<Document, Path> documents_;
  Over over_ = Over::ber;
  std::set<Method> compared_{Method::none,   Method::accurate,     Method::block_accurate,
                             Method::approx, Method::block_approx, Method::guarded};
  Snapshot shown_;
  bool current_stale_ = true;
  std::set<std::optional<Method>> fresh_curves_;
  double progress_ = 0;
  bool exploring_ = false;
  bool opening_ = false;
  JobThread explorer_;
  JobThread opener_;
};

}  // namespace abft
