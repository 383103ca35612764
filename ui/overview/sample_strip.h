#pragma once

#include <QWidget>

#include "engine/results/ranking.h"
#include "ui/session/session.h"

namespace abft {

// Shows real samples with their answers: clean, with faults, and with faults and protection. Those that the
// faults change come first.
class SampleStrip : public QWidget {
  Q_OBJECT

 public:
  struct Tile {
    Index sample;
    std::array<int, 3> answers;
    int position = 0;  // In a window, whose answers are then tokens.
  };

  explicit SampleStrip(Session& session);

  // Both are null while they are not measured.
  void show_answers(const CurvePoint* unprotected, const Ranked* protection);
  const std::vector<Tile>& tiles() const { return tiles_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString title_of(const Tile& tile, int answer) const;
  void draw_sample(QPainter& painter, const Tile& tile, const QRect& box) const;

  Session& session_;
  std::vector<Tile> tiles_;
  QString protection_;
};

}  // namespace abft
