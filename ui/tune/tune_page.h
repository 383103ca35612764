#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

#include "ui/session/job_control.h"
#include "ui/tune/trial_log.h"

namespace abft {

// Tunes the session's config, and applies a trial to it.
class TunePage : public QWidget {
  Q_OBJECT

 public:
  explicit TunePage(Session& session);
  ~TunePage() override;

  // Opens its model, data and settings too, and shows its trials.
  void open_study(const Path& path);

  // Starts a search among all methods, and applies its winner.
  void tune_and_apply(double allowed_drop);

 Q_SIGNALS:
  void export_wanted();

 private:
  void offer_limits();
  Limit chosen_limit() const;
  QWidget* make_form();
  QWidget* make_side();
  JobControl::Job make_job();
  void show_study();
  void describe();
  void apply();

  struct Opened;

  Session& session_;
  TrialLog log_;
  std::unique_ptr<Opened> opened_;  // The study that the user chose, which may lie anywhere.
  QComboBox* kind_;
  QLineEdit* target_;
  QSpinBox* budget_;
  QSpinBox* samples_;
  QCheckBox* free_methods_;
  QCheckBox* unchecked_;
  QCheckBox* array_blocks_;
  QLabel* account_;
  QPushButton* apply_;
  QPushButton* export_;
  JobControl* control_;
  bool applies_winner_ = false;
};

}  // namespace abft
