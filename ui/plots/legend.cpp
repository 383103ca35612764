#include "ui/plots/legend.h"

#include "ui/plots/chart_drawing.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

constexpr QSize kSample(24, 12);
constexpr int kGap = 12;
constexpr int kMostRows = 3;

class Legend final : public QWidget {
 public:
  Legend(const std::vector<Plot*>& plots, NameFilter filter) : plots_(plots), filter_(std::move(filter)) {
    setFixedHeight(0);
    for (const Plot* plot : plots)
      connect(plot, &Plot::afterReplot, this, &Legend::lay_out, Qt::QueuedConnection);
  }

 private:
  struct Entry {
    QString name;
    chart::Style style;
    chart::Form form;
    QPoint place;
  };

  void lay_out() {
    entries_.clear();
    QPoint next(4, 0);
    for (const Plot* plot : plots_) {
      for (const chart::Series& series : plot->chart().series) {
        const QString name = qt(series.name);
        if (plot->isHidden() || !series.is_in_legend() ||
            std::ranges::count(entries_, name, &Entry::name) > 0 || (filter_ && !filter_(series.name)))
          continue;
        const int length = kSample.width() + 4 + fontMetrics().horizontalAdvance(name);
        if (next.x() + length > width() && !entries_.empty()) next = {4, next.y() + fontMetrics().height()};
        entries_.push_back({name, series.style, series.form, next});
        next.rx() += length + kGap;
      }
    }
    setFixedHeight(entries_.empty()
                       ? 0
                       : std::min(next.y() + fontMetrics().height(), kMostRows * fontMetrics().height()));
    update();
  }

  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    for (const Entry& entry : entries_) {
      painter.drawPixmap(entry.place + QPoint(0, (fontMetrics().height() - kSample.height()) / 2),
                         legend_sample(entry.style, entry.form, devicePixelRatioF()));
      painter.drawText(entry.place + QPoint(kSample.width() + 4, fontMetrics().ascent()), entry.name);
    }
  }

  std::vector<Plot*> plots_;
  NameFilter filter_;
  std::vector<Entry> entries_;
};

}  // namespace

QPixmap legend_sample(const chart::Style& style, chart::Form form, double pixel_ratio) {
  const QPalette palette = QApplication::palette();
  QPixmap sample(kSample * pixel_ratio);
  sample.setDevicePixelRatio(pixel_ratio);
  sample.fill(Qt::transparent);
  QCPPainter painter(&sample);
  painter.setRenderHint(QPainter::Antialiasing);
  const QPointF centre(kSample.width() / 2.0, kSample.height() / 2.0);
  const QPen pen = pen_of(style, palette);
  painter.setPen(pen);
  if (has_line(form)) painter.drawLine(QLineF(0, centre.y(), kSample.width(), centre.y()));
  if (has_bars(form)) painter.fillRect(QRectF(10, 1, 12, 10), pen.color());
  QCPScatterStyle marker = marker_of(style, palette);
  marker.setSize(std::min(style.size, 9.0));
  marker.applyTo(&painter, pen);
  marker.drawShape(&painter, centre);
  return sample;
}

QWidget* with_legend(const std::vector<Plot*>& plots, const NameFilter& filter) {
  QWidget* row = stacked(QBoxLayout::LeftToRight, {});
  for (Plot* plot : plots) static_cast<QBoxLayout*>(row->layout())->addWidget(plot, 1);
  QWidget* column = stacked(QBoxLayout::TopToBottom, {{new Legend(plots, filter), 0}, {row, 1}});
  column->layout()->setSpacing(0);
  return card(column);
}

}  // namespace abft
