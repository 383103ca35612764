#pragma once

#include <QMainWindow>

// Remembers the window's size and splitters.
namespace abft {

void restore_layout(QMainWindow& window);
void remember_layout(const QMainWindow& window);

}  // namespace abft
