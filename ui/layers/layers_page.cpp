#include "ui/layers/layers_page.h"

#include "ui/layers/layer_diagram.h"
#include "ui/layers/layer_tree.h"
#include "ui/layers/summary.h"
#include "ui/mistakes/mistakes_view.h"
#include "ui/plots/curve_plot.h"
#include "ui/plots/histogram_plot.h"
#include "ui/plots/legend.h"
#include "ui/settings/settings_panel.h"
#include "ui/text.h"
#include "ui/views/heat_map.h"
#include "ui/views/network_view.h"
#include "ui/views/vulnerability_map.h"
#include "ui/widgets.h"

namespace abft {
namespace {

// How the layers and the views share the height.
const QList<int> kWithDiagram{3000, 7000};
const QList<int> kWithTable{4700, 5300};

QComboBox* choice(const char* name, const QString& help, const QStringList& items) {
  auto* box = new QComboBox;
  box->setObjectName(name);
  box->setAccessibleName(help);
  box->setToolTip(help);
  box->addItems(items);
  return box;
}

// The session measures only the curves that are on show.
QTabWidget* make_views(Session& session, const QComboBox* colouring) {
  QTabWidget* views = flat_tabs("views", "Views of the results");
  QComboBox* axis = choice("axis", "What the curves vary, in all layers at once",
                           {"against BER", "against T1", "against T2", "against block"});
  auto* quality = new CurvePlot(session, "layers_quality", Quantity::drop);
  auto* overhead = new CurvePlot(session, "layers_overhead", Quantity::overhead);
  QWidget* choices = stacked(QBoxLayout::LeftToRight,
                             {{quality->make_choices(), 0}, {overhead->make_choices(), 0}, {axis, 0}});
  views->setCornerWidget(choices);
  QWidget* histograms = card(stacked(QBoxLayout::LeftToRight, {{new HistogramPlot(session, Field::t1), 1},
                                                               {new HistogramPlot(session, Field::t2), 1}}));

  std::vector<std::optional<Over>> needs;  // By tab.
  const auto add = [&](QWidget* view, const QString& title, const QString& help,
                       std::optional<Over> over = {}) {
    views->setTabToolTip(views->addTab(view, title), help);
    needs.push_back(over);
  };
  add(stacked(QBoxLayout::TopToBottom, {{with_legend({quality, overhead}), 11}, {histograms, 10}}), "Curves",
      "Accuracy and overhead, and the deviations that T1 and T2 cut", Over::ber);
  add(make_heat_maps(session), "T1 × T2", "Accuracy and overhead for each pair of thresholds",
      Over::thresholds);
  add(make_network_view(session), "By layer", "Where overhead is spent, and where accuracy is lost",
      Over::layer);
  add(make_deviation_overview(session), "MSD by layer",
      "How far each layer's sums deviate from their checksums");
  add(make_mistakes_view(session), "Mistakes", "Samples that went wrong, and the errors behind them");
  add(make_vulnerability_map(session), "Bits", "How often one fault changes the prediction, by layer and bit",
      Over::bit);

  const auto choose = [=, &session] {
    const int tab = views->currentIndex();
    choices->setVisible(tab == 0);
    session.measurements.vary(
        tab == 0 ? static_cast<Over>(axis->currentIndex())
                 : needs.at(tab).value_or(session.measurements.wanted().over),
        colouring->currentIndex() == static_cast<int>(LayerDiagram::Colouring::vulnerability));
  };
  QObject::connect(views, &QTabWidget::currentChanged, axis, choose);
  for (const QComboBox* box : {static_cast<const QComboBox*>(axis), colouring})
    QObject::connect(box, &QComboBox::activated, views, choose);
  when_shown(*views, choose);
  QObject::connect(&session.files, &SavedWork::study_restored, views, [=, &session] {
    const Over over = session.measurements.results().over;
    if (over < Over::thresholds) axis->setCurrentIndex(static_cast<int>(over));
    views->setCurrentIndex(
        over < Over::thresholds ? 0 : static_cast<int>(std::ranges::find(needs, over) - needs.begin()));
  });
  return views;
}

}  // namespace

LayersPage make_layers_page(Session& session) {
  QWidget* side =
      stacked(QBoxLayout::TopToBottom, {{new SettingsPanel(session), 1}, {make_summary(session), 0}});
  side->setFixedWidth(side->fontMetrics().averageCharWidth() * 48);

  auto* diagram = new LayerDiagram(session);
  const LayerPane table = make_layer_pane(session);
  QComboBox* colouring = choice("colouring", "What the diagram shows of each layer",
                                {"Colour by overhead", "Colour by vulnerability", "Colour by method"});
  QObject::connect(colouring, &QComboBox::currentIndexChanged, diagram,
                   [=](int index) { diagram->colour_by(static_cast<LayerDiagram::Colouring>(index)); });
  QTabWidget* network = flat_tabs("network", "Views of the layers");
  network->addTab(card(diagram, 2), "Diagram");
  network->addTab(table.widget, "Table");
  network->setCornerWidget(stacked(QBoxLayout::LeftToRight, {{make_coverage(session), 0}, {colouring, 0}}));
  // A small network leaves its room to the plots.
  const int least = 6 * network->fontMetrics().height() + 30;
  const auto fit = [=] {
    network->setMaximumHeight(
        network->currentIndex() == 0
            ? std::max(diagram->places().height + network->tabBar()->height() + 12, least)
            : QWIDGETSIZE_MAX);
  };
  network->setMinimumHeight(least);
  QObject::connect(diagram, &LayerDiagram::laid_out, network, fit, Qt::QueuedConnection);
  QObject::connect(network, &QTabWidget::currentChanged, network, fit);

  QTabWidget* views = make_views(session, colouring);
  QSplitter* rows = split("layers_and_views", Qt::Vertical, network, views, kWithDiagram);
  QObject::connect(network, &QTabWidget::currentChanged, rows, [=](int tab) {
    rows->setSizes(tab == 0 ? kWithDiagram : kWithTable);
    colouring->setVisible(tab == 0);
  });
  QObject::connect(&session.sources, &Sources::opened, rows, [=] {
    network->setMaximumHeight(QWIDGETSIZE_MAX);
    if (network->currentIndex() == 0) rows->setSizes(kWithDiagram);
  });
  QWidget* page = stacked(QBoxLayout::LeftToRight, {{side, 0}, {rows, 1}});
  page->layout()->setContentsMargins(0, 6, 0, 0);
  page->layout()->setSpacing(12);
  return {page, views, [=] {
            network->setCurrentWidget(table.widget);
            table.filter->setFocus();
          }};
}

}  // namespace abft
