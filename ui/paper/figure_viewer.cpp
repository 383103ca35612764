#include "ui/paper/figure_viewer.h"

#include "ui/plots/legend.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

constexpr int kMostPanels = 4;

}  // namespace

FigureViewer::FigureViewer(Session& session) : caption_(faint_label()) {
  titles_->setObjectName("paper_figures");
  titles_->setAccessibleName("Figure");
  titles_->setPlaceholderText("No figure yet");
  for (int panel = 1; panel <= kMostPanels; ++panel)
    plots_.push_back(
        new FixedPlot(session, QString("paper_plot_%1").arg(panel), QString("Panel %1").arg(panel)));
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(titles_);
  column->addWidget(with_legend({plots_.begin(), plots_.end()}), 1);
  column->addWidget(caption_);
  connect(titles_, &QComboBox::activated, this, [this](int index) {
    follows_ = false;
    turn_to(index);
  });
  show_figures({});
}

void FigureViewer::show_figures(std::span<const Figure> figures) {
  const QString chosen = titles_->currentText();
  QStringList earlier;
  for (int index = 0; index < titles_->count(); ++index) earlier << titles_->itemText(index);
  titles_->clear();
  pages_.clear();
  follows_ |= figures.empty();
  QString wanted = chosen;
  for (const Figure& figure : figures) {
    for (const std::vector<chart::Chart>& panels : figure.panels()) {
      const QString title =
          QString("Figure %1: %2 (%3)").arg(figure.number).arg(qt(figure.title), qt(panels.front().heading));
      titles_->addItem(title);
      pages_.push_back({qt(figure.caption + figure.remarks), panels});
      if (follows_ && !earlier.contains(title)) wanted = title;
    }
  }
  turn_to(titles_->findText(wanted));
}

void FigureViewer::turn_to(int index) {
  const Page page = index >= 0
                        ? pages_.at(index)
                        : Page{{}, {{.notice = "Each figure appears here as soon as it is measured."}}};
  titles_->setCurrentIndex(index);
  caption_->setText(page.caption);
  for (std::size_t panel = 0; panel < plots_.size(); ++panel) {
    plots_[panel]->setVisible(panel < page.panels.size());
    if (panel < page.panels.size()) plots_[panel]->show_chart(page.panels[panel]);
  }
}

}  // namespace abft
