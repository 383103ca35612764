#include "ui/session/session.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/shipped.h"
#include "engine/study/report.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"

namespace abft {
namespace {

std::shared_ptr<Study> make_study(Subject subject, Selection selection, int threads) {
  if (!selection.images) selection.images = Session::kUsualImages;
  return std::make_shared<Study>(std::move(subject), selection, StudyOptions{.threads = threads});
}

}  // namespace

class Session::Change final : public QUndoCommand {
 public:
  Change(Session& session, Config after, const QString& description, int gesture)
      : QUndoCommand(description),
        session_(session),
        before_(session.config_),
        after_(std::move(after)),
        gesture_(gesture) {}

  void undo() override { session_.apply(before_); }
  void redo() override { session_.apply(after_); }
  int id() const override { return gesture_ == 0 ? -1 : gesture_; }
  bool mergeWith(const QUndoCommand* later) override {
    after_ = static_cast<const Change*>(later)->after_;
    return true;
  }

 private:
  Session& session_;
  Config before_;
  Config after_;
  int gesture_;
};

Session::Session(const Setup& start) : setup_(start), config_(start.config) {
  note_opened(Document::config, start.config_path);
  setup_.config_path.clear();
  connect(&history_, &QUndoStack::cleanChanged, this, &Session::modified_changed);
}

std::span<const Layer> Session::layers() const {
  return study_ ? study_->subject().info().layers : std::span<const Layer>();
}

LayerSettings Session::settings_of(const Targets& targets) const {
  return targets.empty() ? config_.defaults : config_.settings_of(layers()[targets.front()].name);
}

double Session::highest_ber() const {
  return study_ ? config_.highest_ber(study_->subject().info().layer_names()) : config_.defaults.ber;
}

Config Session::active_config() const { return config_.only_for(study_->subject().info().layer_names()); }

bool Session::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    Q_EMIT failed(message_of(error));
    return false;
  }
}

Monitor Session::monitor_of(const std::stop_token& stop, bool opening) {
  return monitor_for(*this, stop, [this, opening](const QString& task, double share) {
    // Rounds of evaluation show as one whole, through the snapshots.
    if (opening == opening_ && task != "Evaluating") Q_EMIT activity_changed(task, share);
  });
}

void Session::select(Targets targets) {
  std::ranges::sort(targets);
  if (std::exchange(selection_, targets) != targets) Q_EMIT selection_changed();
}

void Session::open(const Setup& wanted, const std::optional<Notebook>& saved) {
  // These belong to this window, whatever a file was made with.
  Setup setup = wanted;
  setup.device = setup_.device;
  setup.threads = setup_.threads;
  opening_ = true;
  Q_EMIT activity_changed("Opening", -1);
  opener_.submit([this, setup, saved](const std::stop_token& stop) {
    bool both_opened = false;
    try {
      const Monitor monitor = monitor_of(stop, true);
      const auto [model, data] = setup.open_parts(monitor);
      both_opened = true;
      Subject subject(model, data);
      both_opened = false;
      const auto note = setup.config_path.empty() ? std::nullopt : setup.check_config(subject.info());
      if (note) subject.notes.push_back(*note);
      const std::string fingerprint = saved ? subject.fingerprint() : "";
      post(*this, stop, [=, this, study = make_study(std::move(subject), setup.selection, setup.threads)] {
        if (!setup.config_path.empty())
          note_opened(saved ? Document::study : Document::config, setup.config_path);
        adopt(setup, study);
        if (saved) restore(*saved, setup.config_path, fingerprint);
      });
    } catch (const std::exception& error) {
      post(*this, stop, [this, setup, both_opened, message = message_of(error)] {
        opening_ = false;
        Q_EMIT open_failed(message, setup, both_opened);
        Q_EMIT results_changed();
      });
    }
  });
}

void Session::adopt(const Setup& setup, std::shared_ptr<Study> study) {
  select({});
  Q_EMIT about_to_open();
  explorer_.stop();
  opening_ = false;
  setup_ = setup;
  setup_.data = study->subject().data->name;
  setup_.config_path.clear();
  study_.swap(study);
  // Freeing the old caches takes a moment, which the window should not wait for.
  opener_.submit(
      [this, old = std::move(study), subject = study_->subject()](const std::stop_token& stop) mutable {
        old.reset();
        try {
          post(*this, stop, [this, fingerprint = subject.fingerprint()] { fingerprint_ = fingerprint; });
        } catch (const std::exception& error) {
          post(*this, stop, [this, message = message_of(error)] { Q_EMIT failed(message); });
        }
      });
  fingerprint_.clear();
  study_path_.clear();
  shown_ = {};
  Q_EMIT opened();
  if (!setup.config_path.empty() && setup.config != config_) return change(setup.config, "import");
  resume();
}

void Session::vary(Over over) {
  if (std::exchange(over_, over) != over) resume();
}

void Session::compare(Method method, bool wanted) {
  if (!wanted) compared_.erase(method);
  if (wanted && compared_.insert(method).second) resume();
}

void Session::select_images(const Selection& selection) {
  if (!study_ || selection == study_->selection()) return;
  attempt([&] {
    study_ = make_study(study_->subject(), selection, setup_.threads);
    setup_.selection = selection;
    resume();
  });
  Q_EMIT config_changed();
}

void Session::resume() {
  if (!study_) return;
  exploring_ = true;
  current_stale_ = true;
  fresh_curves_.clear();
  progress_ = 0;
  explorer_.submit([this, study = study_, config = active_config(), over = over_,
                    methods = std::vector(compared_.begin(), compared_.end())](const std::stop_token& stop) {
    try {
      explore(*study, config, over, methods, monitor_of(stop, false),
              [&](const Snapshot& snapshot) { post(*this, stop, [this, snapshot] { take(snapshot); }); });
    } catch (const std::exception& error) {
      post(*this, stop, [this, message = message_of(error)] {
        exploring_ = false;
        Q_EMIT failed(message);
        Q_EMIT results_changed();
      });
    }
  });
  Q_EMIT results_changed();
}

void Session::stop() {
  (opening_ ? opener_ : explorer_).stop();
  (opening_ ? opening_ : exploring_) = false;
  Q_EMIT results_changed();
}

void Session::take(Snapshot snapshot) {
  progress_ = snapshot.progress();
  exploring_ = !is_complete();
  current_stale_ = snapshot.current.images == 0;
  if (current_stale_) snapshot.current = std::move(shown_.current);
  for (Curve& curve : snapshot.curves) {
    const bool mostly_known =
        2 * std::ranges::count(curve.points, 0, &CurvePoint::images) < std::ssize(curve.points);
    if (mostly_known) fresh_curves_.insert(curve.method);
    const auto old = std::ranges::find(shown_.curves, curve.method, &Curve::method);
    if (!mostly_known && old != shown_.curves.end() && snapshot.over == shown_.over) curve = std::move(*old);
  }
  shown_ = std::move(snapshot);
  Q_EMIT results_changed();
}

void Session::apply(const Config& config) {
  config_ = config;
  resume();
  Q_EMIT config_changed();
}

void Session::change(const Config& config, const QString& description, int gesture) {
  if (config != config_) history_.push(new Change(*this, config, description, gesture));
}

void Session::edit(const Targets& targets, Field field, const QString& text, int gesture) {
  attempt([&] {
    Config edited = config_;
    within(title_of(field).toStdString(), [&] {
      if (targets.empty()) set(edited.defaults, field, text.toStdString());
      for (const int layer : targets) {
        const std::string& name = layers()[layer].name;
        text.trimmed().isEmpty() ? edited.inherit(name, field)
                                 : edited.override_with(name, field, text.toStdString());
      }
    });
    if (study_) check_faults(edited, study_->subject().info());
    change(edited, title_of(field), gesture);
  });
}

void Session::reset(const Targets& targets) {
  Config edited = config_;
  for (const int layer : targets) edited.layers.erase(layers()[layer].name);
  change(edited, "reset");
}

void Session::import_config(const Path& path) {
  attempt([&] {
    const Setup exported = Setup::from_config(path);

    const bool names_sources = !exported.exported_sha256.empty();
    if (names_sources && !study_) return open(exported);
    const bool same_sources = names_sources && exported.exported_sha256 == study_->subject().info().sha256 &&
                              portable_name(exported.data) == portable_name(setup_.data);
    const bool fits = !study_ || attempt([&] { exported.check_config(study_->subject().info()); });
    if (fits) {
      note_opened(Document::config, path);
      change(exported.config, "import");
      history_.setClean();
      if (same_sources) select_images(exported.selection);
      Q_EMIT informed("Imported " + qt(path.string()));
    }
    if (names_sources && !same_sources) Q_EMIT imported_for_other(exported, fits);
  });
}

bool Session::export_config(const Path& path) {
  return attempt([&] {
    const Config config = study_ ? active_config() : config_;
    outputs(Document::config).claim(path);
    if (study_) within(path, [&] { check_exportable(config, study_->subject().info(), path); });
    const Result result = current_stale_ ? Result{.config = config} : shown_.current;
    if (result.images == 0 && !is_whole_export(path))
      throw InputError("The config has no measured thresholds yet. Wait for a result, or export JSON.");
    const OrderedJson json =
        study_ ? export_json(study_->subject(), study_->selection(), result) : to_json({config, {}});
    write_file(path, within("The config", [&] { return export_text(json, path); }));
    if (is_whole_export(path)) history_.setClean();
    Q_EMIT informed("Exported " + qt(path.string()) +
                    (result.images > 0 ? ", measured on " + qt(grouped_text(result.images)) + " images"
                                       : ", not yet measured"));
  });
}

}  // namespace abft
