#pragma once

#include <qcustomplot.h>

#include "ui/session/session.h"

// Provides the base class of all plots.
namespace abft {

// QCustomPlot in the window's colours, with a hover read-out, zoom, log toggles and exports. It redraws from
// the session in turn with the other plots, and only when on show.
class Plot : public QCustomPlot {
  Q_OBJECT

 public:
  // A point as the user knows it, and where it is drawn.
  struct Sample {
    QString series;
    QVariantList values;  // x, y, and for a colour map the colour's.
    QPointF pixel;
    bool fills_column = false;
  };

  void redraw_soon();
  std::vector<Sample> samples() const;
  QStringList titles() const;  // Of a sample's values.

  // Draws it black on white, with a legend, for the time of `print`.
  void as_for_paper(const std::function<void()>& print);

 protected:
  Plot(Session& session, const QString& name, const QString& x_title, const QString& y_title);

  virtual void rebuild() = 0;

  // What a coordinate stands for, where that is not the number itself.
  virtual QVariant value_at(const QCPAxis& /*axis*/, double coordinate) const { return coordinate; }

  void showEvent(QShowEvent* /*event*/) override { redraw_soon(); }
  void changeEvent(QEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { reset_zoom(); }
  void wheelEvent(QWheelEvent* event) override;

  void add_legend();  // In a row above the axes.
  QCPColorMap* add_colour_map(const QString& title, bool logarithmic);

  // Points of that shape, or without one a line.
  QCPGraph* add_series(const QString& name, const QColor& colour, QCPScatterStyle::ScatterShape shape,
                       double size = 7);
  QCPItemStraightLine* add_line(Qt::Orientation orientation, double at, const QPen& pen);
  void add_level(const QString& text, double at, Qt::PenStyle style, Qt::Alignment side);

  // Its x is on the axis, and its y a share of the height from the top.
  QCPItemText* add_label(const QString& text, QPointF at, Qt::Alignment alignment, const QColor& colour);
  void add_notice(const QString& text);  // In the middle.
  QColor ink(int opacity = 255) const;
  QColor paper() const;
  bool is_for_paper() const { return for_paper_; }
  void use_log_scale(QCPAxis& axis, bool logarithmic = true);
  void reset_zoom();

  Session& session_;

 private:
  void redraw();
  void apply_colours();
  void add_actions();
  void zoom_by(double factor, QPointF centre);
  void show_readout(const QMouseEvent& event);

  bool waiting_ = false;
  bool for_paper_ = false;
  std::optional<std::pair<QCPRange, QCPRange>> zoom_;
  QCPColorScale* colour_scale_ = nullptr;
  std::map<const QCPAxis*, QAction*> log_actions_;
};

}  // namespace abft
