#include "ui/overview/sample_strip.h"

#include "ui/plots/chart_drawing.h"
#include "ui/plots/plot.h"
#include "ui/text.h"

namespace abft {

SampleStrip::SampleStrip(Session& session) : session_(session) {
  setObjectName("samples");
  setAccessibleName("Samples with their answers");
  setFixedHeight(3 * (fontMetrics().height() + 3));
  setToolTip(plain_tooltip(
      "The first images, led by those whose answer the faults change. Click a method in the table to see "
      "its answers. Where faults are rare, each image is run with at least one."));
  connect(&session.pictures, &Pictures::loaded, this, qOverload<>(&QWidget::update));
}

void SampleStrip::show_answers(const CurvePoint* unprotected, const Ranked* protection) {
  tiles_.clear();
  update();
  if (!unprotected || !protection || !protection->point) return;
  protection_ = qt(protection->curve->name());
  const std::vector<Prediction>& with = protection->point->first_predictions;
  for (const Prediction& without : unprotected->first_predictions) {
    const auto same = std::ranges::find(with, without.sample, &Prediction::sample);
    if (same != with.end()) tiles_.push_back({without.sample, {without.clean, without.faulty, same->faulty}});
  }
  std::ranges::stable_sort(
      tiles_, {}, [](const Tile& tile) { return std::ranges::count(tile.answers, tile.answers[0]); });
}

void SampleStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QPalette colours = QApplication::palette();
  painter.setPen(colours.color(QPalette::PlaceholderText));
  if (tiles_.empty() || !session_.sources.evaluator())
    return painter.drawText(rect(), Qt::AlignCenter, qt(waiting_notice(session_)));
  const int line = height() / 3;
  const QStringList titles{"Clean", "With faults", "With " + protection_};
  const int left = std::max(fontMetrics().horizontalAdvance(titles.back()),
                            fontMetrics().horizontalAdvance("With block-accurate")) +
                   12;
  for (int row = 0; row < 3; ++row)
    painter.drawText(QRect(0, row * line, left, line), Qt::AlignVCenter, titles[row]);

  const Task& task = *session_.sources.evaluator()->subject().task;
  const int count =
      std::max((width() - left) / (height() + fontMetrics().horizontalAdvance("✗ automobile__") + 8), 1);
  const int each = (width() - left) / count;
  QStringList spoken;
  for (int place = 0; place < std::min<Index>(count, std::ssize(tiles_)); ++place) {
    const Tile& tile = tiles_[place];
    const int start = left + place * each;
    painter.drawPixmap(start, 0, session_.pictures.of(tile.sample, height(), devicePixelRatioF()));
    for (int row = 0; const int answer : tile.answers) {
      const bool is_changed = answer != tile.answers[0];
      const QString text = (row == 0 ? "" : is_changed ? "✗ " : "✓ ") + qt(task.title_of(answer));
      const QRect box(start + height() + 6, row * line, each - height() - 10, line);
      painter.setPen(colour_of({is_changed ? chart::kRed : chart::Colour()}, colours));
      painter.drawText(box, Qt::AlignVCenter, fontMetrics().elidedText(text, Qt::ElideRight, box.width()));
      spoken << titles[row++] + ": " + text;
    }
  }
  setAccessibleDescription(spoken.join(". "));
}

}  // namespace abft
