#pragma once

#include <QMenu>

// The window's colours and the look of its controls, in light and dark.
namespace abft {

// Adds a choice of theme, and applies the one that was chosen last time to the window and its dialogs.
void add_theme_menu(QMenu& view, QWidget& window);

}  // namespace abft
