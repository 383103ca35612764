#include "ui/window/appearance.h"

#include <QActionGroup>
#include <QApplication>
#include <QMenu>
#include <QMessageBox>
#include <QPainter>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include "engine/common/files.h"
#include "ui/text.h"

namespace abft {
namespace {

QPalette palette_for(bool dark) {
  const QColor window(dark ? 0x323437 : 0xEFEFEF);
  const QColor text(dark ? 0xE8E8E8 : 0x000000);
  const QColor faded(dark ? 0x8A8A8A : 0x999999);
  QPalette palette(window, window);
  palette.setColor(QPalette::Base, dark ? 0x1F2022 : 0xFFFFFF);
  for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(role, text);
    palette.setColor(QPalette::Disabled, role, faded);
  }
  palette.setColor(QPalette::PlaceholderText, faded);
  palette.setColor(QPalette::Highlight, 0x2F7FC1);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Link, dark ? 0x7DBBF0 : 0x0050A0);
  return palette;
}

}  // namespace

void add_theme_menu(QMenu& view) {
  static const QPalette kSystem = QApplication::palette();
  QMenu* menu = view.addMenu("&Theme");
  auto* group = new QActionGroup(menu);
  for (const QString name : {"System", "Light", "Dark"}) {
    QAction* action = menu->addAction(name, menu, [name] {
      QSettings().setValue("theme", name);
      QApplication::setPalette(name == "System" ? kSystem : palette_for(name == "Dark"));
      // A style sheet holds on to the palette that it first met.
      for (QWidget* widget : QApplication::allWidgets()) {
        if (!widget->styleSheet().isEmpty()) widget->setStyleSheet(widget->styleSheet());
      }
    });
    group->addAction(action)->setCheckable(true);
    if (QSettings().value("theme", "System") == name) action->trigger();
  }
}

void restore_layout(QMainWindow& window) {
  const QSettings settings;
  const QSize room = window.screen()->availableSize();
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

// A matrix in which a flagged row and column meet at an error.
QIcon application_icon() { return QIcon(qt(resource_path("org.abft.Explorer.svg").string())); }

void show_about(QWidget& parent) {
  QMessageBox::about(
      &parent, "About ABFT Explorer",
      "<h3>ABFT Explorer " ABFT_VERSION
      "</h3>"
      "<p>Bit flips and approximate checksums in neural networks, after ApproxABFT (arXiv 2302.10469).</p>"
      "<p>This window is free software under GPL-3.0-or-later, with no warranty. Its engine and kernels are "
      "under Apache-2.0. The licences come with the source, in LICENSES.</p>"
      "<p>It is built on Qt (LGPL-3.0), QCustomPlot (GPL-3.0-or-later), LibTorch, CLI11, Random123, libzip "
      "and "
      "libjpeg-turbo (BSD-3-Clause; the last also IJG), oneDNN, Highway and OpenSSL (Apache-2.0), Eigen "
      "(MPL-2.0), NLopt (LGPL-2.1-or-later), MPFR and GMP (LGPL-3.0-or-later), Boost (BSL-1.0), fmt and "
      "nlohmann-json (MIT), libspng "
      "(BSD-2-Clause), curl and zlib (their own).</p>"
      "<p>The demo's images are from Fashion-MNIST, © 2017 Zalando SE (MIT).</p>");
}

}  // namespace abft
