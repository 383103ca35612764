#pragma once

#include <QMainWindow>

#include "ui/session/session.h"

namespace abft {

class Banner;
class TunePage;

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  // The session has to outlive the window.
  explicit MainWindow(Session& session);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QWidget* make_panes();
  void add_actions();
  void add_status_bar(QAction& stop);
  void connect_messages();
  void ask_what_to_open(const Setup& start);
  void ask_what_to_import();
  bool ask_where_to_export();

  Session& session_;
  Banner* banner_;
  QTabWidget* pages_;
  TunePage* tune_page_;
  std::optional<Setup> unmatched_;  // A model and data that opened, but did not fit each other.
  QString config_path_ = "abft-config.json";
};

}  // namespace abft
