#pragma once

#include "ui/plots/plot.h"
#include "ui/tune/trial_log.h"

// Plots the tuner's trials.
namespace abft {

// Accuracy against overhead for each trial of the search, with the Pareto front. A click picks a trial.
class TrialPlot : public Plot {
  Q_OBJECT

 public:
  TrialPlot(Session& session, TrialLog& log);

 private:
  void rebuild() override;
  void pick_near(QPoint pixel);

  TrialLog& log_;
  std::map<std::size_t, QPointF> places_;  // By trial.
};

}  // namespace abft
