#pragma once

#include <qcustomplot.h>

#include "ui/session/session.h"

namespace abft {

// QCustomPlot in the window's colours. It redraws from the session, at most once in 40 ms, and only when on
// show.
class Plot : public QCustomPlot {
  Q_OBJECT

 public:
  void redraw_soon();

 protected:
  Plot(Session& session, const QString& x_title, const QString& y_title);

  virtual void rebuild() = 0;
  void showEvent(QShowEvent* /*event*/) override { redraw_soon(); }

  // In a row above the axes.
  void add_legend();

  // Points of that shape, or without one a line.
  QCPGraph* add_series(const QString& name, const QColor& colour, QCPScatterStyle::ScatterShape shape,
                       double size = 7);
  QCPItemStraightLine* add_line(Qt::Orientation orientation, double at, const QPen& pen);

  // Its x is on the axis, and its y a share of the height from the top.
  QCPItemText* add_label(const QString& text, QPointF at, Qt::Alignment alignment, const QColor& colour);
  QColor ink(int opacity = 255) const;
  static void use_log_scale(QCPAxis& axis);

  Session& session_;

 private:
  bool waiting_ = false;
};

}  // namespace abft
