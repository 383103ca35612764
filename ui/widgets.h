#pragma once

#include <QBoxLayout>
#include <QSplitter>
#include <QTableWidget>

// Builds the layouts and tables that several pages use.
namespace abft {

// Each part with its stretch.
QWidget* stacked(QBoxLayout::Direction direction, std::initializer_list<std::pair<QWidget*, int>> parts);

// The name is the key under which its sizes are remembered.
QSplitter* split(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second,
                 const QList<int>& sizes);

// Read-only, and selected by rows.
QTableWidget* plain_table(const QString& name, const QString& accessible_name);

// The first row holds the headings. Cells that are there already are kept, and so is the selection.
void fill(QTableWidget& table, const std::vector<std::vector<std::string>>& rows);

}  // namespace abft
