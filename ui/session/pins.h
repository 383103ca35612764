#pragma once

#include "ui/session/measurements.h"

// The runs that the user keeps for comparison. They stay, whatever is opened later.
namespace abft {

class Pins : public QObject {
  Q_OBJECT

 public:
  Pins(const Measurements& measurements, Messages& messages)
      : measurements_(measurements), messages_(messages) {}

  const std::vector<Run>& runs() const { return runs_; }
  bool is_modified() const { return modified_; }

  void pin();  // The current run.
  void unpin(std::size_t index);
  void set_saved(std::vector<Run> runs);

 Q_SIGNALS:
  void changed();

 private:
  const Measurements& measurements_;
  Messages& messages_;
  std::vector<Run> runs_;
  bool modified_ = false;
};

// A pin keeps the figures and the config's own curve, and then `accurate`'s, which relative overheads need.
Run as_pin(Run run);

}  // namespace abft
