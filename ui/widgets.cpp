#include "ui/widgets.h"

#include <QHeaderView>

#include "ui/text.h"

namespace abft {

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

QTableWidget* plain_table(const QString& name, const QString& accessible_name) {
  auto* table = new QTableWidget;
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
  table->horizontalHeader()->setResizeContentsPrecision(30);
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
  for (int column = 0; column + 1 < table.columnCount(); ++column) {
    table.resizeColumnToContents(column);
    table.setColumnWidth(column, table.columnWidth(column) + 12);
  }
}

}  // namespace abft
