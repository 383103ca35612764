#pragma once

#include <QMenu>

// The Help menu: the glossary, and who made what.
namespace abft {

void add_help(QMenu& menu, QWidget& window);

}  // namespace abft
