#pragma once

#include <qcustomplot.h>

#include "engine/figure/chart.h"
#include "ui/session/session.h"

// Provides the base class of all plots.
namespace abft {

// Shows the chart that a subclass describes, with a hover read-out, zoom, log toggles and exports. It redraws
// from the session in turn with the other plots, and only when on show.
class Plot : public QCustomPlot {
  Q_OBJECT

 public:
  void redraw_soon();

  // As it was last drawn, with the user's zoom and scales.
  const chart::Chart& chart() const { return chart_; }

 protected:
  Plot(Session& session, const QString& name, const QString& accessible_name);

  virtual chart::Chart describe() = 0;

  void showEvent(QShowEvent* /*event*/) override { redraw_soon(); }
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { reset_zoom(); }
  void wheelEvent(QWheelEvent* event) override;

  QPointF pixel_of(const chart::Point& point) const;
  void reset_zoom();

  Session& session_;

 private:
  void redraw();
  void add_actions();
  void zoom_by(double factor, QPointF centre);
  QString readout_at(QPointF pixel) const;

  chart::Chart chart_;
  bool waiting_ = false;
  std::optional<std::array<QCPRange, 2>> zoom_;  // These three are for x and y.
  std::array<bool, 2> has_other_scale_{};
  std::array<QAction*, 2> log_actions_{};
};

// Why there are no figures yet.
std::string waiting_notice(const Session& session);

// Shows a chart that is handed to it.
class FixedPlot final : public Plot {
 public:
  FixedPlot(Session& session, const QString& name, const QString& accessible_name)
      : Plot(session, name, accessible_name) {}

  void show_chart(chart::Chart chart) {
    given_ = std::move(chart);
    redraw_soon();
  }

 private:
  chart::Chart describe() override { return given_; }

  chart::Chart given_;
};

}  // namespace abft
