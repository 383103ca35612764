#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QTabWidget>
#include <QTableWidget>

// Builds the layouts and tables that several pages use.
namespace abft {

// Each part with its stretch.
QWidget* stacked(QBoxLayout::Direction direction, std::initializer_list<std::pair<QWidget*, int>> parts);

// The name is the key under which its sizes are remembered.
QSplitter* split(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second,
                 const QList<int>& sizes);

// A raised, rounded surface around the body.
QFrame* card(QWidget* body, int padding = 6);

QLabel* heading(const QString& text);
QLabel* faint_label(const QString& text = {});  // It wraps.
QPushButton* button(const QString& name, const QString& text, QObject* context,
                    const std::function<void()>& act);

// Tabs without a frame.
QTabWidget* flat_tabs(const QString& name, const QString& accessible_name);

// Read-only, and selected by rows. While it has no rows, it says why.
QTableWidget* plain_table(const QString& name, const QString& accessible_name,
                          const QString& when_empty = {});
void say_when_empty(QTableWidget& table, const QString& text);

// Calls `act` each time that the widget comes on show.
void when_shown(QWidget& widget, std::function<void()> act);

// The first row holds the headings. Cells that are there already are kept, and so is the selection.
void fill(QTableWidget& table, const std::vector<std::vector<std::string>>& rows);

}  // namespace abft
