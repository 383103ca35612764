#pragma once

#include <QAbstractItemModelTester>
#include <QTest>

#include "tests/support/files.h"
#include "ui/layers/layer_table.h"
#include "ui/plots/plot.h"
#include "ui/text.h"
#include "ui/window/banner.h"
#include "ui/window/main_window.h"

namespace abft::test {

using testing::HasSubstr;

inline constexpr int kPatience = 120'000;

class Window : public testing::Test {
 protected:
  void SetUp() override {
    window.show();
    session.open(session.setup());
    ASSERT_TRUE(QTest::qWaitForWindowExposed(&window));
    settle();
  }

  template <class T>
  T& part(const QString& name = {}) const {
    T* found = window.findChild<T*>(name);
    if (!found) throw std::runtime_error("The window has no part named " + name.toStdString());
    return *found;
  }

  void settle() const {
    ASSERT_TRUE(QTest::qWaitFor([&] { return !session.is_busy(); }, kPatience));
    QTest::qWait(120);  // For the plots' turns.
  }

  static void type(QLineEdit& field, const QString& text) {
    field.selectAll();
    QTest::keyClicks(&field, text);
    QTest::keyClick(&field, Qt::Key_Return);
    QTest::qWait(1);
  }

  void edit_cell(int row, int column, const QString& text) const {
    auto& table = part<LayerTable>();
    table.setCurrentIndex(table.model()->index(row, column));
    table.edit(table.currentIndex());
    type(*qobject_cast<QLineEdit*>(table.indexWidget(table.currentIndex())), text);
  }

  void trigger(const QString& title) const {
    const QList<QAction*> actions = window.findChildren<QAction*>();
    (*std::ranges::find_if(actions, [&](const QAction* action) {
      return action->iconText().startsWith(title);
    }))->trigger();
  }

  void choose_file(const QString& action, const std::string& path) const {
    QTimer::singleShot(0, [&] {
      auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
      dialog->findChild<QLineEdit*>("fileNameEdit")->setText(qt(path));
      dialog->accept();
    });
    trigger(action);
  }

  void drop(const std::string& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(qt(path))});
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enter);
    QApplication::sendEvent(&window, &release);
    settle();
  }

  QCPGraph* series(const QString& plot, const QString& name) const {
    for (int index = 0; index < part<Plot>(plot).graphCount(); ++index) {
      if (part<Plot>(plot).graph(index)->name() == name) return part<Plot>(plot).graph(index);
    }
    return nullptr;
  }

  std::string message() const { return part<Banner>().message().toStdString(); }

  const Scratch scratch;
  Session session{{.selection = {.images = 48}}};
  MainWindow window{session};
  QAbstractItemModelTester tester{part<LayerTable>().model(),
                                  QAbstractItemModelTester::FailureReportingMode::Fatal};
};

}  // namespace abft::test
