#pragma once

#include "ui/plots/layer_plot.h"
#include "ui/tune/trial_log.h"

// Plots what the tuner chose.
namespace abft {

// T1, T2 and block size across the layers, for the trial on show.
class ChoicePlot : public LayerPlot {
  Q_OBJECT

 public:
  ChoicePlot(Session& session, const TrialLog& log);

 private:
  void describe_layers(chart::Chart& chart) override;

  const TrialLog& log_;
};

}  // namespace abft
