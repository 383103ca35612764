#pragma once

#include <QAbstractItemModelTester>
#include <QTest>

#include "tests/support/files.h"
#include "ui/layers/layer_tree.h"
#include "ui/plots/plot.h"
#include "ui/text.h"
#include "ui/window/banner.h"
#include "ui/window/main_window.h"

namespace abft::test {

using testing::HasSubstr;

inline constexpr int kPatience = 120'000;

class Window : public testing::Test {
 protected:
  explicit Window(const abft::Setup& start = {.selection = {.samples = 48}}) : session(start) {}

  void SetUp() override {
    for (const QAbstractItemView* view : window.findChildren<QAbstractItemView*>()) {
      // A QListWidget has a model of Qt's own, which crashes a tester as it goes.
      if (!view->inherits("QHeaderView") && !view->inherits("QListWidget")) test_model(view->model());
    }
    test_model(&part<LayerModel>());
    window.show();
    session.sources.open(session.sources.setup());
    ASSERT_TRUE(QTest::qWaitForWindowExposed(&window));
    activate();
    settle();
  }

  // The Layers page, with its table on show.
  void turn_to_table() const {
    press("Ctrl+F");
    settle();
  }

  void TearDown() override { QSettings().clear(); }

  static void test_model(QAbstractItemModel* model) {
    new QAbstractItemModelTester(model, QAbstractItemModelTester::FailureReportingMode::Fatal, model);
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

  // By the row on screen.
  QModelIndex cell(int row, int column) const {
    QModelIndex index = tree().model()->index(0, 0);
    while (row-- > 0) index = tree().indexBelow(index);
    return index.siblingAtColumn(column);
  }

  LayerTree& tree() const { return part<LayerTree>(); }

  static void click(QAbstractItemView& view, const QModelIndex& index, Qt::KeyboardModifiers keys = {}) {
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, keys, view.visualRect(index).center());
  }

  void click(const QString& name) const {
    auto& button = part<QAbstractButton>(name);
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
  }

  // As a shortcut reaches whatever has the focus.
  void press(const char* keys) const {
    QTest::keySequence(QApplication::focusWidget() ? QApplication::focusWidget() : window.centralWidget(),
                       QKeySequence(keys));
    QTest::qWait(1);
  }

  void edit_cell(int row, int column, const QString& text) const {
    click(tree(), cell(row, column));
    edit_current(text);
  }

  void edit_current(const QString& text) const {
    QTest::keyClick(&tree(), Qt::Key_F2);
    type(*qobject_cast<QLineEdit*>(tree().indexWidget(tree().currentIndex())), text);
    tree().setFocus();
  }

  static QPoint pixel_of(const Plot& plot, double x, double y) {
    return QPointF(plot.xAxis->coordToPixel(x), plot.yAxis->coordToPixel(y)).toPoint();
  }

  void trigger(const QString& title) const {
    const QList<QAction*> actions = window.findChildren<QAction*>();
    (*std::ranges::find_if(actions, [&](const QAction* action) {
      return action->iconText().startsWith(title);
    }))->trigger();
  }

  // For the file dialog that is about to open.
  static void answer_with(const std::string& path) {
    QTimer::singleShot(0, [path] {
      auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
      if (!dialog) return answer_with(path);
      dialog->findChild<QLineEdit*>("fileNameEdit")->setText(qt(path));
      dialog->accept();
    });
  }

  void choose_file(const QString& action, const std::string& path) {
    answer_with(path);
    trigger(action);
    activate();
  }

  void activate() {
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  }

  void drop(const std::string& path, const std::string& another = {}) {
    QList urls{QUrl::fromLocalFile(qt(path))};
    if (!another.empty()) urls.push_back(QUrl::fromLocalFile(qt(another)));
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enter);
    QApplication::sendEvent(&window, &release);
    settle();
  }

  // Empty where the plot has no such series.
  std::vector<chart::Point> series(const QString& plot, const std::string& name) const {
    const std::vector<chart::Series>& all = part<Plot>(plot).chart().series;
    const auto found = std::ranges::find(all, name, &chart::Series::name);
    return found == all.end() ? std::vector<chart::Point>() : found->points;
  }

  std::vector<chart::Datum> data_of(const QString& plot) const {
    return chart::data_of(part<Plot>(plot).chart());
  }

  // Through the dialog of a figure that is open.
  void save_figure(const std::string& path) const {
    answer_with(path);
    part<QPushButton>("save_figure").click();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }

  std::string text_of(const QString& label) const { return part<QLabel>(label).text().toStdString(); }
  std::string message() const { return part<Banner>().message().toStdString(); }

  const Scratch scratch;
  Session session;
  MainWindow window{session};
};

class LayersTable : public Window {
 protected:
  void SetUp() override {
    Window::SetUp();
    turn_to_table();
  }
};

}  // namespace abft::test
