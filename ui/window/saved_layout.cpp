#include "ui/window/saved_layout.h"

#include <QScreen>
#include <QSettings>
#include <QSplitter>

namespace abft {

void restore_layout(QMainWindow& window) {
  const QSettings settings;
  constexpr QSize kFrame(0, 40);  // The title bar is not part of the size.
  const QSize room = window.screen()->availableSize() - kFrame;
  if (!window.restoreGeometry(settings.value("layout/window").toByteArray()))
    window.resize(QSize(1440, 860).expandedTo(room * 0.8).boundedTo(room));
  for (QSplitter* splitter : window.findChildren<QSplitter*>())
    splitter->restoreState(settings.value("layout/" + splitter->objectName()).toByteArray());
}

void remember_layout(const QMainWindow& window) {
  QSettings settings;
  settings.setValue("layout/window", window.saveGeometry());
  for (const QSplitter* splitter : window.findChildren<QSplitter*>())
    settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
}

}  // namespace abft
