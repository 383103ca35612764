#pragma once

#include <QMainWindow>
#include <QTabWidget>

#include "ui/explore/explore_page.h"
#include "ui/window/documents.h"

// Puts the pages, the menus and the status bar together.
namespace abft {

class Banner;
class LearnPage;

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
  void add_pages();
  void add_file_menu();
  void add_edit_menu();
  void add_view_menu();
  void add_status_bar(QAction& stop);
  void connect_messages();
  void present(bool presenting);

  Session& session_;
  Banner* banner_;
  QTabWidget* pages_;
  Documents documents_;
  ExplorePage explore_;
  QWidget* results_ = nullptr;
  LearnPage* learn_ = nullptr;
  QToolBar* tools_ = nullptr;
  QAction* leave_ = nullptr;
  bool presenting_ = false;
};

}  // namespace abft
