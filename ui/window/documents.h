#pragma once

#include <QUrl>
#include <QWidget>

#include "ui/session/recovery.h"

// Asks the user which files to open and save.
namespace abft {

class Banner;

// Opening and saving on the user's behalf: the dialogs, what is dropped on the window, and what to do on a
// failure.
class Documents : public QObject {
  Q_OBJECT

 public:
  Documents(Session& session, Banner& banner, QWidget& window);

  void ask_what_to_open(const Setup& start);
  void ask_what_to_import();
  void ask_where_to_export();
  void ask_for_study();
  void ask_for_runs();
  bool save_study(bool under_new_name);
  void open_dropped(const QList<QUrl>& urls);

  // Offers to save first. False if the user would rather keep the work.
  bool may_drop_work();

 Q_SIGNALS:
  void tuning_chosen(const abft::Path& path);
  void runs_added();
  void lesson_chosen(const abft::Path& path);

 private:
  void open_study(const Path& path);
  void add_runs(std::span<const Path> paths);
  void export_when_measured();

  Session& session_;
  Banner& banner_;
  QWidget& window_;
  Recovery recovery_;
  std::optional<Path> recovered_ = Recovery::rescue();
  std::optional<Setup> unmatched_;  // A model and data that opened, but did not fit each other.
  std::optional<std::pair<Path, Config>> waiting_export_;
  QString config_path_ = "abft-config.json";
};

}  // namespace abft
