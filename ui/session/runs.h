#pragma once

#include "ui/session/measurements.h"

// The named runs that the user keeps for comparison: pins, and what was read from studies and results. They
// stay, whatever model is opened later.
namespace abft {

class Runs : public QObject {
  Q_OBJECT

 public:
  Runs(const Measurements& measurements, Messages& messages)
      : measurements_(measurements), messages_(messages) {}

  const std::vector<Run>& all() const { return runs_; }
  bool is_modified() const { return modified_; }

  void pin();                       // The current run.
  void add(std::vector<Run> runs);  // All or none of them, and then it throws.
  void remove(std::size_t index);
  void rename(std::size_t index, const std::string& name);
  void show(std::size_t index, bool is_shown);
  void set_saved(const std::vector<Run>& runs);

 Q_SIGNALS:
  void changed();

 private:
  void note_change();

  const Measurements& measurements_;
  Messages& messages_;
  std::vector<Run> runs_;
  bool modified_ = false;
};

}  // namespace abft
