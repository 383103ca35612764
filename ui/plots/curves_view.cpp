#include "ui/plots/curves_view.h"

#include "ui/plots/curve_plot.h"
#include "ui/text.h"

namespace abft {
namespace {

QCheckBox* legend_entry(std::optional<Method> method) {
  const SeriesStyle style = style_of(method);
  const QSize size(22, 12);
  QPixmap sample(2 * size);
  sample.setDevicePixelRatio(2);
  sample.fill(Qt::transparent);
  {
    QCPPainter painter(&sample);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(style.colour, 1.6));
    painter.drawLine(QLineF(0, 6, 22, 6));
    QCPScatterStyle(style.shape, 7).drawShape(&painter, 11, 6);
  }
  auto* entry = new QCheckBox(style.name);
  entry->setIcon(sample);
  entry->setIconSize(size);
  entry->setChecked(true);
  return entry;
}

// Starts a new row where one more entry would not fit a small screen. Each row ends in a stretch.
void add_to_legend(QVBoxLayout& legend, QWidget* entry) {
  constexpr int kEntriesInRow = 9;
  auto* row = legend.count() > 0 ? static_cast<QHBoxLayout*>(legend.itemAt(legend.count() - 1)) : nullptr;
  if (!row || row->count() > kEntriesInRow) {
    legend.addLayout(row = new QHBoxLayout);
    row->setSpacing(6);
    row->addStretch();
  }
  row->insertWidget(row->count() - 1, entry);
}

}  // namespace

QWidget* make_curves_view(Session& session, QBoxLayout& choices) {
  auto* view = new QWidget;
  auto* accuracy = new CurvePlot(session, CurvePlot::Quantity::quality);
  auto* overhead = new CurvePlot(session, CurvePlot::Quantity::overhead);
  auto* legend = new QVBoxLayout;
  legend->setSpacing(0);

  const auto add_series = [&](std::optional<Method> method) {
    QCheckBox* entry = legend_entry(method);
    add_to_legend(*legend, entry);
    for (CurvePlot* plot : {accuracy, overhead}) {
      QObject::connect(entry, &QCheckBox::toggled, plot,
                       [plot, method](bool shown) { plot->set_series_visible(method, shown); });
    }
    return entry;
  };
  for (const Method method : kMethods) {
    QCheckBox* entry = add_series(method);
    entry->setObjectName("show_" + entry->text());
    entry->setChecked(session.measurements.compares(method));
    // Overhead is plotted relative to accurate's, so that one is always measured.
    QObject::connect(entry, &QCheckBox::toggled, view, [method, &session](bool shown) {
      session.measurements.compare(method, shown || method == Method::accurate);
    });
    QObject::connect(
        &session.editor, &ConfigEditor::changed, entry,
        [=, &session, last = session.editor.config().defaults.method]() mutable {
          if (std::exchange(last, session.editor.config().defaults.method) != method && last == method)
            entry->setChecked(true);
        });
    QObject::connect(&session.measurements, &Measurements::changed, entry, [=, &session] {
      const Snapshot& results = session.measurements.results();
      const auto curve = std::ranges::find(results.curves, method, &Curve::method);
      entry->setText((curve == results.curves.end() ? style_of(method) : style_of(*curve)).name);
    });
    if (method == session.editor.config().defaults.method) entry->setChecked(true);
  }
  QCheckBox* mix = add_series(std::nullopt);
  mix->hide();
  mix->setToolTip(
      "Each layer with its own method and settings. The other curves give all layers the defaults.");
  QObject::connect(&session.measurements, &Measurements::changed, mix, [mix, &session] {
    const Snapshot& results = session.measurements.results();
    mix->setVisible(results.over < Over::thresholds && !results.curves.empty() &&
                    !results.curves.front().method);
  });

  auto* parts = new QComboBox;
  parts->setObjectName("overhead_part");
  parts->setAccessibleName("Part of the overhead");
  parts->setToolTip("Which part of the overhead to plot");
  for (const Part part : kParts) parts->addItem(qt(name_of(part)));
  auto* relative = new QCheckBox("relative");
  relative->setToolTip("Plot overhead as a share of the accurate method's");
  const auto choose = [=] {
    overhead->show_overhead(kParts.at(parts->currentIndex()), relative->isChecked());
  };
  QObject::connect(parts, &QComboBox::currentIndexChanged, overhead, choose);
  QObject::connect(relative, &QCheckBox::toggled, overhead, choose);

  auto* grid = new QGridLayout(view);
  grid->setContentsMargins(0, 3, 0, 0);
  grid->setVerticalSpacing(2);
  grid->addLayout(legend, 0, 0, 1, 2);
  grid->addWidget(accuracy, 1, 0);
  grid->addWidget(overhead, 1, 1);
  grid->setRowStretch(1, 1);
  for (QWidget* choice : std::initializer_list<QWidget*>{parts, relative}) choices.addWidget(choice);
  return view;
}

}  // namespace abft
