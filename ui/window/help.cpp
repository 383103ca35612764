#include "ui/window/help.h"

#include <QDialog>
#include <QFile>
#include <QLineEdit>
#include <QMessageBox>
#include <QTextBrowser>

#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

// The manual's own page, whose table has a row for each word.
QString glossary_html(const QString& filter) {
  QFile page(":/glossary.md");
  page.open(QIODevice::ReadOnly);
  QString html;
  for (const QString& line : QString::fromUtf8(page.readAll()).split('\n')) {
    const QStringList cells = line.toHtmlEscaped().remove('`').split(" | ");
    if (cells.size() != 2 || line.startsWith("| Word ") || !line.contains(filter, Qt::CaseInsensitive))
      continue;
    html +=
        "<tr><td><b>" + cells[0].mid(2).remove('*') + "</b></td><td>" + cells[1].chopped(2) + "</td></tr>";
  }
  return html.isEmpty() ? "No entry has that word." : "<table cellpadding=4>" + html + "</table>";
}

void show_glossary(QWidget& window) {
  auto* dialog = new QDialog(&window);
  dialog->setWindowTitle("Glossary");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  auto* filter = new QLineEdit;
  filter->setObjectName("glossary_filter");
  filter->setAccessibleName("Find a word");
  filter->setPlaceholderText("Find a word");
  auto* entries = new QTextBrowser;
  entries->setObjectName("glossary");
  entries->setAccessibleName("Glossary");
  entries->setHtml(glossary_html({}));
  QObject::connect(filter, &QLineEdit::textChanged, entries,
                   [=](const QString& text) { entries->setHtml(glossary_html(text.trimmed())); });
  auto* column = new QVBoxLayout(dialog);
  column->addWidget(filter);
  column->addWidget(entries);
  dialog->resize(QSize(720, 560).boundedTo(window.size()));
  dialog->show();
}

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
      "(MPL-2.0), NLopt and librsvg (LGPL-2.1-or-later), Cairo (LGPL-2.1), MPFR and GMP (LGPL-3.0-or-later), "
      "Boost (BSL-1.0), fmt and "
      "nlohmann-json (MIT), libspng and xxHash "
      "(BSD-2-Clause), curl and zlib (their own).</p>"
      "<p>The demo's images are from Fashion-MNIST, © 2017 Zalando SE (MIT).</p>");
}

}  // namespace

void add_help(QMenu& menu, QWidget& window) {
  menu.addAction("&Glossary", QKeySequence("F1"), &window, [&window] { show_glossary(window); });
  menu.addAction("&About ABFT Explorer", &window, [&window] { show_about(window); });
}

}  // namespace abft
