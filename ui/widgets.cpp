#include "ui/widgets.h"

#include <QEvent>
#include <QHeaderView>
#include <QPainter>

#include "ui/text.h"

namespace abft {
namespace {

constexpr const char* kWhenEmpty = "when_empty";

class TableWithPlaceholder final : public QTableWidget {
  void paintEvent(QPaintEvent* event) override {
    QTableWidget::paintEvent(event);
    if (rowCount() > 0) return;
    QPainter painter(viewport());
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawText(viewport()->rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     property(kWhenEmpty).toString());
  }
};

class ShowWatcher final : public QObject {
 public:
  ShowWatcher(QWidget& widget, std::function<void()> act) : QObject(&widget), act_(std::move(act)) {
    widget.installEventFilter(this);
  }

 private:
  bool eventFilter(QObject* /*widget*/, QEvent* event) override {
    if (event->type() == QEvent::Show) act_();
    return false;
  }

  std::function<void()> act_;
};

}  // namespace

QWidget* stacked(QBoxLayout::Direction direction, std::initializer_list<std::pair<QWidget*, int>> parts) {
  auto* widget = new QWidget;
  auto* layout = new QBoxLayout(direction, widget);
  layout->setContentsMargins({});
  for (const auto& [part, stretch] : parts) layout->addWidget(part, stretch);
  return widget;
}

QSplitter* split(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second,
                 const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setObjectName(name);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setSizes(sizes);
  return splitter;
}

QFrame* card(QWidget* body, int padding) {
  auto* frame = new QFrame;
  frame->setProperty("card", true);
  auto* layout = new QVBoxLayout(frame);
  layout->setContentsMargins(padding, padding, padding, padding);
  layout->addWidget(body);
  return frame;
}

QLabel* heading(const QString& text) {
  QLabel* label = plain_label(text);
  label->setProperty("heading", true);
  return label;
}

QLabel* faint_label(const QString& text) {
  QLabel* label = plain_label(text);
  label->setProperty("faint", true);
  label->setWordWrap(true);
  return label;
}

QPushButton* button(const QString& name, const QString& text, QObject* context,
                    const std::function<void()>& act) {
  auto* made = new QPushButton(text);
  made->setObjectName(name);
  QObject::connect(made, &QPushButton::clicked, context, act);
  return made;
}

QTabWidget* flat_tabs(const QString& name, const QString& accessible_name) {
  auto* tabs = new QTabWidget;
  tabs->setObjectName(name);
  tabs->tabBar()->setAccessibleName(accessible_name);
  tabs->tabBar()->setDrawBase(false);
  return tabs;
}

void when_shown(QWidget& widget, std::function<void()> act) { new ShowWatcher(widget, std::move(act)); }

void say_when_empty(QTableWidget& table, const QString& text) {
  table.setProperty(kWhenEmpty, text);
  table.viewport()->update();
}

QTableWidget* plain_table(const QString& name, const QString& accessible_name, const QString& when_empty) {
  auto* table = new TableWithPlaceholder;
  say_when_empty(*table, when_empty);
  table->setObjectName(name);
  table->setAccessibleName(accessible_name);
  table->setEditTriggers(QAbstractItemView::NoEditTriggers);
  table->setSelectionBehavior(QAbstractItemView::SelectRows);
  table->setSelectionMode(QAbstractItemView::SingleSelection);
  table->setTabKeyNavigation(false);
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 7);
  table->horizontalHeader()->setStretchLastSection(true);
  table->horizontalHeader()->setHighlightSections(false);
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table->horizontalHeader()->setResizeContentsPrecision(300);
  table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  return table;
}

void fill(QTableWidget& table, const std::vector<std::vector<std::string>>& rows) {
  QStringList headings;
  for (const std::string& heading : rows.front()) headings << qt(heading);
  table.setRowCount(static_cast<int>(rows.size()) - 1);
  table.setColumnCount(static_cast<int>(headings.size()));
  table.setHorizontalHeaderLabels(headings);
  for (int column = 0; column < table.columnCount(); ++column) {
    for (int row = 0; row < table.rowCount(); ++row) {
      if (!table.item(row, column)) table.setItem(row, column, new QTableWidgetItem);
      table.item(row, column)->setText(qt(rows[row + 1][column]));
    }
  }
  // The last column may grow beyond this, but never cuts its text off.
  table.horizontalHeader()->setStretchLastSection(false);
  table.resizeColumnsToContents();
  for (int column = 0; column + 1 < table.columnCount(); ++column)
    table.setColumnWidth(column, table.columnWidth(column) + 8);
  table.horizontalHeader()->setStretchLastSection(true);
}

}  // namespace abft
