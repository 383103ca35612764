#pragma once

#include <QAbstractScrollArea>

#include "engine/figure/chart.h"
#include "ui/layers/diagram_layout.h"
#include "ui/session/session.h"

namespace abft {

// Draws the network with its repeated blocks folded, and shows and sets the session's selection.
class LayerDiagram : public QAbstractScrollArea {
  Q_OBJECT

 public:
  enum class Colouring : std::uint8_t { overhead, vulnerability, method };

  // What a node says under its name, and how it is tinted.
  struct Reading {
    QString text;
    double value = 0;
    chart::Colour colour;
  };

  explicit LayerDiagram(Session& session);

  void colour_by(Colouring colouring);
  const DiagramLayout& places() const { return places_; }
  Reading reading_of(const LayerIndices& layers) const;

 Q_SIGNALS:
  void laid_out();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { lay_out(); }
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  void lay_out();
  void toggle_fold(std::size_t frame);
  void move_to(std::size_t node, Qt::KeyboardModifiers keys);
  std::optional<std::size_t> node_at(QPoint place) const;
  QPoint in_diagram(QPoint pixel) const;
  QString description_of(const DiagramLayout::Node& node) const;
  void paint_frames(QPainter& painter) const;
  void paint_node(QPainter& painter, std::size_t index, const Reading& reading, double largest) const;

  Session& session_;
  Colouring colouring_ = Colouring::overhead;
  std::set<std::size_t> unfolded_;
  DiagramLayout places_;
  std::size_t cursor_ = 0;  // The node that the keyboard is at.
};

}  // namespace abft
