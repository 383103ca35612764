#pragma once

#include "ui/plots/plot.h"

// Shows a layer's deviations, and lets the user drag its thresholds.
namespace abft {

// One layer's MSD with T1, or its R/CSD with T2. The x axis is in decades, so that it can end in a bin for
// non-finite values. Dragging sets the threshold. It shows the first selected layer, or else the one with the
// most work.
class HistogramPlot : public Plot {
  Q_OBJECT

 public:
  HistogramPlot(Session& session, Field threshold);

  // Where the threshold's line is drawn, if the method has one.
  std::optional<double> threshold_pixel() const;

 protected:
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  void rebuild() override;
  QVariant value_at(const QCPAxis& axis, double coordinate) const override;
  void add_bars(const Histogram& histogram);
  void add_threshold(const Histogram& histogram, double floor);
  void fit_axes(const Histogram& histogram, double floor);
  bool is_over_threshold(const QMouseEvent& event) const;
  int layer() const;
  Threshold threshold() const;
  std::optional<Calibration> calibration() const;

  Field field_;
  int gesture_ = 0;  // Other than 0 during a drag.
};

}  // namespace abft
