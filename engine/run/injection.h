#pragma once

#include "engine/model/live/live_model.h"
#include "engine/protection/overhead.h"
#include "engine/run/calibrator.h"
#include "engine/run/setup.h"

// Applies a config to a model that another program runs, and counts what happens in each layer.
namespace abft {

class Injection {
 public:
  struct Counts {
    Index samples = 0;
    Tally tally;
    Cost cost;
  };

  // The setup gives the config, the device and the first sample. An own method has to come with `none`.
  Injection(const Setup& setup, std::uint32_t trial, std::vector<NamedMemory> weights, bool predicts_tokens,
            OwnMethod own_method);

  // `run` calls the model on clean samples, through `call`. It is repeated a few times.
  void calibrate(const std::function<void()>& run);

  // Each call's samples follow those of the last, so that they meet the faults of a run over a data set.
  void call(const LiveCall& call, const std::function<void()>& forward);

  LiveModel& model() { return model_; }
  const ModelInfo& info() const { return model_.info(); }
  const std::vector<Counts>& counts() const { return counts_; }  // By layer.

 private:
  struct Planned {
    GemmShape shape;
    LayerAction action;
  };

  PassResult run_clean(std::span<const LayerAction> actions, const std::function<void()>& run);
  Calibrator::Key key_of(int index, const Layer& layer) const;
  Calibration calibration_of(int index, const Layer& layer) const;
  const LayerAction& action_of(int index, const Layer& layer);
  void count(const LiveReport& report);
  void check_layer_names();

  Setup setup_;
  LiveModel model_;
  LivePlan faulty_;
  std::optional<LivePlan> clean_;  // While it calibrates.
  Calibrator calibrator_;
  std::optional<std::vector<Layer>> calibrated_;
  bool has_checked_names_ = false;
  std::map<int, Planned> planned_;
  std::vector<Counts> counts_;
};

}  // namespace abft
