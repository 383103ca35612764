#pragma once

#include "ui/plots/plot.h"
#include "ui/tune/trial_log.h"

// Plots the tuner's trials.
namespace abft {

// The figure that the target limits against the overhead, for the search, the checks and the winner. A click
// picks a trial.
class TrialPlot : public Plot {
  Q_OBJECT

 public:
  TrialPlot(Session& session, TrialLog& log);

 private:
  chart::Chart describe() override;
  void add_runs(chart::Chart& chart) const;
  void pick_near(QPoint pixel);

  TrialLog& log_;
};

}  // namespace abft
