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
  chart::Chart describe() override;
  std::vector<std::pair<std::size_t, const Histogram*>> histograms_of_runs() const;  // With their places.
  const Histogram& histogram_in(const Survey& survey) const {
    return field_ == Field::t1 ? survey.msd : survey.rcsd;
  }
  void fit_decades(const Histogram& histogram, double floor);
  std::vector<chart::Point> counts_of(const Histogram& histogram) const;
  std::optional<double> threshold_decade() const;
  chart::Guide threshold_guide(const Histogram& histogram, double floor) const;
  bool is_over_threshold(const QMouseEvent& event) const;
  int layer() const;
  Threshold threshold() const;
  std::optional<Calibration> calibration() const;

  Field field_;
  chart::Range decades_{-6, 6};  // Those that the axis shows, before the bar of what is not finite.
  int gesture_ = 0;              // Other than 0 during a drag.
};

}  // namespace abft
