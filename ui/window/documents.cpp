#include "ui/window/documents.h"

#include <QFileInfo>
#include <QMessageBox>

#include "engine/config/export_forms.h"
#include "engine/figure/answer_charts.h"
#include "engine/model/import/locate.h"
#include "engine/results/printed_results.h"
#include "ui/plots/figure_dialog.h"
#include "ui/text.h"
#include "ui/window/banner.h"
#include "ui/window/file_dialogs.h"
#include "ui/window/open_dialog.h"

namespace abft {
namespace {

constexpr const char* kConfigFilter = "Configs (*.json)";
constexpr const char* kStudyFilter = "Studies (*.study)";

}  // namespace

Documents::Documents(Session& session, Banner& banner, QWidget& window)
    : session_(session), banner_(banner), window_(window), recovery_(session) {
  connect(&session.sources, &Sources::open_failed, this,
          [this](const QString& message, const Setup& tried, bool mismatch) {
            unmatched_ = mismatch ? std::optional(tried) : std::nullopt;
            banner_.show_message(message, "Choose again…", [this, tried] { ask_what_to_open(tried); });
          });
  connect(&session.files, &SavedWork::imported_for_other, this, [this](const Setup& exported, bool applied) {
    const QString origin =
        "It was exported for " + qt(exported.model.name) + " on " + qt(exported.data) + '.';
    banner_.show_message(
        (applied ? "The config is applied to the open model and data." : banner_.message()) + ' ' + origin,
        "Open those", [this, exported] { session_.sources.open(exported); });
  });
  connect(&session.measurements, &Measurements::changed, this, &Documents::export_when_measured);
  connect(&session.sources, &Sources::opened, this, [this] {
    unmatched_.reset();
    banner_.hide();
    const std::optional<Path> path = std::exchange(recovered_, {});
    if (!path) return;
    banner_.show_message(
        "The window ended last time with unsaved work. That is kept in " + qt(path->string()) + '.',
        "Recover", [this, study = *path] { open_study(study); });
  });
}

void Documents::ask_what_to_open(const Setup& start) {
  auto* dialog = new OpenDialog(start, &window_);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QDialog::accepted, this, [this, dialog] { session_.sources.open(dialog->setup()); });
  dialog->open();
}

void Documents::ask_what_to_import() {
  const std::optional<Path> path =
      ask_open_path(window_, "Import config", QFileInfo(config_path_).path(), kConfigFilter);
  if (!path) return;
  config_path_ = qt(path->string());
  session_.files.import_config(*path);
}

void Documents::ask_where_to_export() {
  const std::optional<Path> path =
      ask_save_path(window_, "Export config", config_path_,
                    QString(kConfigFilter) +
                        ";;Thresholds as a table (*.csv);;Thresholds as a C header (*.h);;A SystemVerilog "
                        "package, for int8 (*.sv)");
  if (!path) return;
  if (is_whole_export(*path)) config_path_ = qt(path->string());
  waiting_export_.emplace(*path, session_.editor.config());
  export_when_measured();
  if (waiting_export_)
    Q_EMIT session_.messages.informed("The config is exported once its thresholds are measured.");
}

// An export states its thresholds, and so waits for the first figures of new settings.
void Documents::export_when_measured() {
  if (!waiting_export_) return;
  const auto [path, config] = *waiting_export_;
  const bool is_as_asked = config == session_.editor.config();
  if (is_as_asked && session_.measurements.is_running() && !session_.measurements.current_is_final()) return;
  waiting_export_.reset();
  if (!is_as_asked)
    return Q_EMIT session_.messages.failed(
        qt(path.string()) +
        " was not written, as the settings changed before they were measured. Export again.");
  session_.files.export_config(path);
}

void Documents::ask_for_study() {
  if (const auto path = ask_open_path(window_, "Open a study",
                                      qt(session_.files.study_path().parent_path().string()), kStudyFilter))
    open_study(*path);
}

void Documents::ask_for_runs() {
  add_runs(ask_open_paths(window_, "Add runs", "Results and studies (*.json *.study)"));
}

void Documents::add_runs(std::span<const Path> paths) {
  if (std::ranges::any_of(paths, holds_answer)) {
    session_.messages.attempt([&] { show_answers(session_, window_, paths); });
    return;
  }
  if (std::ranges::count_if(paths, [this](const Path& path) { return session_.files.add_runs_from(path); }) >
      0)
    Q_EMIT runs_added();
}

void Documents::open_study(const Path& path) {
  session_.messages.attempt([&] {
    if (kind_of_study(path) == "tune") {
      Q_EMIT tuning_chosen(path);
    } else if (may_drop_work()) {
      session_.files.open_study(path);
    }
  });
}

bool Documents::save_study(bool under_new_name) {
  std::optional<Path> path = session_.files.study_path();
  if (under_new_name || path->empty())
    path = ask_save_path(window_, "Save the study", path->empty() ? "abft.study" : qt(path->string()),
                         kStudyFilter);
  return path && session_.files.save_study(*path);
}

bool Documents::may_drop_work() {
  if (waiting_export_) session_.stop();  // Which writes it with what is known.
  if (!session_.files.is_modified()) return true;
  QMessageBox question(QMessageBox::Question, "ABFT Explorer", "Save your settings and kept runs as a study?",
                       QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &window_);
  const int answer = question.exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save_study(false));
}

void Documents::open_dropped(const QList<QUrl>& urls) {
  Setup setup = unmatched_.value_or(session_.sources.setup());
  std::optional<Path> config;
  bool opens = false;
  std::vector<Path> paths;
  for (const QUrl& url : urls) paths.emplace_back(url.toLocalFile().toStdString());
  // One study opens, but several can only be compared.
  const auto holds_a_run = [&](const Path& path) {
    return extension_of(path) == ".study"
               ? paths.size() > 1
               : extension_of(path) == ".json" && (holds_results(path) || holds_answer(path));
  };
  if (std::ranges::any_of(paths, holds_a_run)) return add_runs(paths);
  for (const Path& path : paths) {
    if (extension_of(path) == ".study") return open_study(path);
    if (extension_of(path) == ".lesson") return Q_EMIT lesson_chosen(path);
    if (looks_like_model(path)) {
      setup.use_model(path);
    } else if (extension_of(path) == ".json") {
      config = path;
      continue;
    } else {
      setup.use_data(path);
    }
    opens = true;
  }
  if (config && !opens) return session_.files.import_config(*config);
  session_.messages.attempt([&] {
    if (config) {
      setup.config = read_config(*config).config;
      setup.config_path = *config;
    }
    session_.sources.open(setup);
  });
}

}  // namespace abft
