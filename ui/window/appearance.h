#pragma once

#include <QIcon>
#include <QMainWindow>

// Applies the theme, and remembers the window's layout.
namespace abft {

// Adds a choice of the system's, light or dark colours, and applies the one that was chosen last time.
void add_theme_menu(QMenu& view);

// The window's size and splitters.
void restore_layout(QMainWindow& window);
void remember_layout(const QMainWindow& window);

QIcon application_icon();
void show_about(QWidget& parent);

}  // namespace abft
