#include "ui/window/theme.h"

#include <QActionGroup>
#include <QApplication>
#include <QSettings>

namespace abft {
namespace {

struct Theme {
  QColor ground;   // Behind everything.
  QColor surface;  // Of cards, tables and fields.
  QColor text;
  QColor faint;  // Text of less weight. It keeps a contrast of 4.5.
  QColor edge;
  QColor hover;
  QColor accent;  // It carries white text.
  QColor link;
};

const Theme kLight{0xF2F4F7, 0xFFFFFF, 0x1B2430, 0x616C7A, 0xD5DAE1, 0xE4EAF2, 0x0B6BB5, 0x0B6BB5};
const Theme kDark{0x1A1D22, 0x24282F, 0xE7EAEE, 0x9AA4B1, 0x3C434D, 0x323945, 0x2B74B8, 0x7DBBF0};

// Fields and menus keep the style's own drawing, as a sheet would take their arrows away.
constexpr const char* kSheet = R"(
QFrame[card="true"] { background: @surface; border: 1px solid @edge; border-radius: 6px }
QLabel[heading="true"] { font-weight: 600 }
QLabel[faint="true"] { color: @faint }
QPushButton { background: @surface; border: 1px solid @edge; border-radius: 5px; padding: 4px 12px }
QPushButton:hover, QToolButton[plain="true"]:hover { background: @hover }
QPushButton:flat { background: transparent; border-color: transparent; color: @link }
QPushButton[primary="true"], QPushButton:checked { background: @accent; border-color: @accent; color: white }
QPushButton:focus, QToolButton[plain="true"]:focus { border-color: @text }
QPushButton:disabled { background: transparent; border-color: @edge; color: @faint }
QPushButton:flat:disabled { border-color: transparent }
QToolButton[plain="true"] { border: 1px solid transparent; border-radius: 5px; padding: 3px }
QTabWidget::pane { border: none; margin-top: 4px }
QTabBar::tab { background: transparent; color: @faint; border-bottom: 2px solid transparent; padding: 4px 10px }
QTabBar::tab:hover { color: @text }
QTabBar::tab:selected { color: @text; border-bottom-color: @link }
QTabBar::tab:focus { background: @hover }
#pages::pane { border-top: 1px solid @edge; margin-top: 0 }
#pages > QTabBar::tab { padding: 7px 12px }
QTableView, QTreeView, QListWidget, QPlainTextEdit, QTextBrowser { border: 1px solid @edge; border-radius: 4px }
QTableView:focus, QTreeView:focus, QListWidget:focus { border-color: @link }
QHeaderView { background: @surface }
QHeaderView::section { background: @surface; color: @faint; border: none; border-bottom: 1px solid @edge; padding: 3px 4px }
QProgressBar { background: @edge; border: none; border-radius: 3px; max-height: 6px }
QProgressBar::chunk { background: @link; border-radius: 3px }
QCheckBox::indicator:unchecked, QTableView::indicator:unchecked { border: 1px solid @faint; width: 11px; height: 11px }
QSplitter::handle { background: transparent }
QStatusBar::item { border: none }
QMenuBar { background: @ground }
)";

void apply(const Theme& theme, QWidget& window) {
  QPalette palette(theme.surface, theme.ground);
  palette.setColor(QPalette::Base, theme.surface);
  palette.setColor(QPalette::AlternateBase, theme.hover);
  palette.setColor(QPalette::Mid, theme.edge);
  for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, theme.faint);
  }
  palette.setColor(QPalette::PlaceholderText, theme.faint);
  palette.setColor(QPalette::Highlight, theme.accent);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Link, theme.link);
  QApplication::setPalette(palette);
  QString sheet = kSheet;
  for (const auto& [name, colour] : {std::pair{"@ground", theme.ground},
                                     {"@surface", theme.surface},
                                     {"@text", theme.text},
                                     {"@faint", theme.faint},
                                     {"@edge", theme.edge},
                                     {"@hover", theme.hover},
                                     {"@accent", theme.accent},
                                     {"@link", theme.link}})
    sheet.replace(name, colour.name());
  window.setStyleSheet(sheet);
}

}  // namespace

void add_theme_menu(QMenu& view, QWidget& window) {
  static const bool kSystemIsDark = QApplication::palette().color(QPalette::Window).lightnessF() < 0.5F;
  QMenu* menu = view.addMenu("&Theme");
  auto* group = new QActionGroup(menu);
  const QStringList names{"System", "Light", "Dark"};
  for (const QString& name : names) {
    group
        ->addAction(menu->addAction(
            name, menu,
            [name, &window] {
              QSettings().setValue("theme", name);
              apply(name == "Dark" || (name == "System" && kSystemIsDark) ? kDark : kLight, window);
            }))
        ->setCheckable(true);
  }
  group->actions()
      .at(std::max<qsizetype>(names.indexOf(QSettings().value("theme").toString()), 0))
      ->trigger();
}

}  // namespace abft
