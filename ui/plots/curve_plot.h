#pragma once

#include "engine/figure/curve_chart.h"
#include "ui/plots/plot.h"

// Plots a figure against the BER or a setting, with a curve for each method and each kept run.
namespace abft {

class CurvePlot : public Plot {
  Q_OBJECT

 public:
  // The name is followed by "_plot".
  CurvePlot(Session& session, const QString& name, Quantity quantity);

  // Menus for what it shows: the figure, or the part of the overhead.
  QWidget* make_choices();

 protected:
  chart::Chart describe() override;

  CurveView view_;

 private:
  std::vector<NamedCurve> live_curves() const;
  void add_cursor(chart::Chart& chart) const;
};

}  // namespace abft
