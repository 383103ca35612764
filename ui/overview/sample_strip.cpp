#include "ui/overview/sample_strip.h"

#include "ui/plots/chart_drawing.h"
#include "ui/plots/plot.h"
#include "ui/text.h"
#include "ui/text_samples/token_text.h"

namespace abft {
namespace {

// A tile for each position at which either run expects another token than the clean one.
std::vector<SampleStrip::Tile> tiles_of_window(const Prediction& without, const Prediction& with) {
  constexpr int kTokensApart = 12;  // So that neighbouring tiles do not show the same words.
  std::map<int, SampleStrip::Tile> changed;
  for (const int row : {1, 2}) {
    for (const ChangedToken& token : (row == 1 ? without : with).changed_tokens) {
      const SampleStrip::Tile unchanged{
          without.sample, {token.clean, token.clean, token.clean}, token.position};
      changed.try_emplace(token.position, unchanged).first->second.answers.at(row) = token.faulty;
    }
  }
  std::vector<SampleStrip::Tile> tiles;
  for (const auto& [position, tile] : changed) {
    if (position >= (tiles.empty() ? std::min(kTokensApart, changed.rbegin()->first)
                                   : tiles.back().position + kTokensApart))
      tiles.push_back(tile);
  }
  return tiles;
}

}  // namespace

SampleStrip::SampleStrip(Session& session) : session_(session) {
  setObjectName("samples");
  setAccessibleName("Samples with their answers");
  setFixedHeight(3 * (fontMetrics().height() + 3));
  setToolTip(plain_tooltip(
      "The first samples, led by those whose answer the faults change. Click a method in the table to see "
      "its answers. Where faults are rare, each sample is run with at least one."));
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
    if (same == with.end()) continue;
    std::vector<Tile> own = tiles_of_window(without, *same);
    if (own.empty()) own = {{without.sample, {without.clean, without.faulty, same->faulty}}};
    tiles_.insert(tiles_.end(), own.begin(), own.end());
  }
  // Changed tokens keep the order of the text, as the few that protection gets wrong would otherwise lead.
  if (std::ranges::any_of(tiles_, &Tile::position))
    return void(std::erase_if(tiles_, std::not_fn(&Tile::position)));
  std::ranges::stable_sort(
      tiles_, {}, [](const Tile& tile) { return std::ranges::count(tile.answers, tile.answers[0]); });
}

QString SampleStrip::title_of(const Tile& tile, int answer) const {
  const Subject& subject = session_.sources.evaluator()->subject();
  return tile.position > 0 ? token_title(subject, answer) : qt(subject.task->title_of(answer));
}

// A position in a window is shown by the words before it.
void SampleStrip::draw_sample(QPainter& painter, const Tile& tile, const QRect& box) const {
  const Subject& subject = session_.sources.evaluator()->subject();
  if (!subject.info().text)
    return painter.drawPixmap(box.topLeft(),
                              session_.pictures.of(tile.sample, box.height(), devicePixelRatioF()));
  const QStringList pieces = pieces_of(subject, tile.sample);
  const int room = 23 * (box.width() - 8) / 10;  // Three lines, less what wrapping wastes.
  const QString text =
      tile.position > 0
          ? fontMetrics().elidedText(flattened(pieces.mid(0, tile.position)) + " ___", Qt::ElideLeft, room)
          : fontMetrics().elidedText(flattened(pieces), Qt::ElideRight, room);
  painter.fillRect(box, QApplication::palette().color(QPalette::Window));
  painter.setPen(QApplication::palette().color(QPalette::Text));
  painter.drawText(box.adjusted(4, 0, -4, 0), Qt::AlignVCenter | Qt::TextWordWrap, text);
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

  const int side = session_.sources.evaluator()->subject().info().text ? 3 * height() : height();
  const int count =
      std::max((width() - left) / (side + fontMetrics().horizontalAdvance("✗ automobile__") + 8), 1);
  const int each = (width() - left) / count;
  QStringList spoken;
  for (int place = 0; place < std::min<Index>(count, std::ssize(tiles_)); ++place) {
    const Tile& tile = tiles_[place];
    const int start = left + place * each;
    draw_sample(painter, tile, {start, 0, side, height()});
    for (int row = 0; const int answer : tile.answers) {
      const bool is_changed = answer != tile.answers[0];
      const QString text = (row == 0 ? "" : is_changed ? "✗ " : "✓ ") + title_of(tile, answer);
      const QRect box(start + side + 6, row * line, each - side - 10, line);
      painter.setPen(colour_of({is_changed ? chart::kRed : chart::Colour()}, colours));
      painter.drawText(box, Qt::AlignVCenter, fontMetrics().elidedText(text, Qt::ElideRight, box.width()));
      spoken << titles[row++] + ": " + text;
    }
  }
  setAccessibleDescription(spoken.join(". "));
}

}  // namespace abft
