#pragma once

#include "ui/plots/plot.h"

namespace abft {

// One layer's MSD with T1, or its R/CSD with T2. The x axis is in decades, so that it can end in a bin for
// non-finite values. Dragging sets the threshold.
class HistogramPlot : public Plot {
  Q_OBJECT

 public:
  HistogramPlot(Session& session, Field threshold);

  // Shows the first target, or the layer with the most work for the defaults.
  void set_targets(const Session::Targets& targets);

  // Where the threshold's line is drawn, if the method has one.
  std::optional<double> threshold_pixel() const;

 protected:
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  void rebuild() override;
  void add_bars(const Histogram& histogram);
  void add_threshold();
  void fit_axes(const Histogram& histogram, double floor);
  bool is_over_threshold(const QMouseEvent& event) const;
  int layer() const;
  Threshold threshold() const;
  std::optional<Calibration> calibration() const;

  Field field_;
  Session::Targets targets_;
  int gesture_ = 0;  // Other than 0 during a drag.
};

}  // namespace abft
