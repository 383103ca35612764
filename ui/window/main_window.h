#pragma once

#include <QMainWindow>
#include <QTabWidget>

#include "ui/layers/layers_page.h"
#include "ui/window/documents.h"
#include "ui/window/icons.h"

// Puts the pages, the menus and the status bar together.
namespace abft {

class Banner;
class LearnPage;

// What the window opens with. The demo gets a BER at which the methods differ, unless the user names one.
Setup opening_setup();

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
  void add_tool(QAction* action, Icon icon);
  void copy_command_line();
  void connect_messages();
  void present(bool presenting);

  Session& session_;
  Banner* banner_;
  QTabWidget* pages_;
  Documents documents_;
  LayersPage layers_;
  LearnPage* learn_ = nullptr;
  QWidget* tools_;
  QAction* leave_ = nullptr;
  bool presenting_ = false;
};

}  // namespace abft
