#include "ui/explore/explore_page.h"

#include "ui/explore/heat_map.h"
#include "ui/explore/network_view.h"
#include "ui/explore/summary.h"
#include "ui/explore/vulnerability_map.h"
#include "ui/layers/layer_tree.h"
#include "ui/mistakes/mistakes_view.h"
#include "ui/pins/pins_view.h"
#include "ui/plots/curves_view.h"
#include "ui/plots/histogram_plot.h"
#include "ui/settings/settings_panel.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

// The session measures only the curves that are on show.
QTabWidget* make_views(Session& session) {
  auto* views = new QTabWidget;
  views->setObjectName("views");
  views->tabBar()->setAccessibleName("Views of the results");
  views->setDocumentMode(true);
  auto* axis = new QComboBox;
  axis->setObjectName("axis");
  axis->setAccessibleName("What the curves vary");
  axis->setToolTip("T1, T2 and the block size are varied for all layers at once");
  axis->addItems({"Against BER", "Against T1", "Against T2", "Against block"});
  auto* choices = new QWidget;
  auto* row = new QHBoxLayout(choices);
  row->setContentsMargins({});
  row->addWidget(axis);
  views->setCornerWidget(choices);
  const auto add = [&](QWidget* view, const QString& title, const QString& help) {
    views->setTabToolTip(views->addTab(view, title), help);
    return view;
  };
  const QWidget* curves =
      add(make_curves_view(session, *row), "Curves", "Accuracy and overhead of each method");
  const QWidget* heat =
      add(make_heat_maps(session), "T1 × T2", "Accuracy and overhead for each pair of thresholds");
  const QWidget* network =
      add(make_network_view(session), "Network", "Where overhead is spent, and where accuracy is lost");
  add(make_deviation_overview(session), "MSD by layer",
      "How far each layer's sums deviate from their checksums");
  add(make_mistakes_view(session), "Mistakes", "Misclassified images, and the errors behind them");
  add(make_pins_view(session), "Pinned", "Compare the current run with earlier ones");
  const QWidget* bits = add(make_vulnerability_map(session), "Bits",
                            "How often one fault changes the prediction, by layer and bit");
  const auto choose = [=, &session] {
    choices->setVisible(views->currentWidget() == curves);
    if (views->currentWidget() == bits) session.measurements.vary(Over::bit);
    if (views->currentWidget() == curves) session.measurements.vary(static_cast<Over>(axis->currentIndex()));
    if (views->currentWidget() == heat) session.measurements.vary(Over::thresholds);
    if (views->currentWidget() == network) session.measurements.vary(Over::layer);
  };
  QObject::connect(views, &QTabWidget::currentChanged, axis, choose);
  QObject::connect(axis, &QComboBox::activated, views, choose);
  QObject::connect(&session.files, &SavedWork::study_restored, views, [=, &session] {
    const Over over = session.measurements.results().over;
    if (over < Over::thresholds) axis->setCurrentIndex(static_cast<int>(over));
    views->setCurrentIndex(views->indexOf(over == Over::thresholds ? heat
                                          : over == Over::layer    ? network
                                          : over == Over::bit      ? bits
                                                                   : curves));
  });
  return views;
}

}  // namespace

ExplorePage make_explore_page(Session& session) {
  QWidget* summary = make_summary(session);
  auto* settings = new SettingsPanel(session);
  QTabWidget* views = make_views(session);
  QWidget* top = stacked(QBoxLayout::LeftToRight, {{settings, 0}, {views, 1}});
  const auto [layers, filter] = make_layer_pane(session);
  QWidget* histograms = stacked(QBoxLayout::TopToBottom, {{new HistogramPlot(session, Field::t1), 1},
                                                          {new HistogramPlot(session, Field::t2), 1}});
  QWidget* panes = split("rows", Qt::Vertical, top,
                         split("columns", Qt::Horizontal, layers, histograms, {7600, 2400}), {5200, 4800});
  QWidget* page = stacked(QBoxLayout::TopToBottom, {{summary, 0}, {panes, 1}});
  page->layout()->setContentsMargins(0, 4, 0, 0);
  return {page, views, settings->editor_of(Field::ber), filter};
}

}  // namespace abft
