#pragma once

#include <QWidget>

#include "ui/tune/trial_log.h"

namespace abft {

// Lists all trials of the log with their intervals. Choosing a row picks its trial.
QWidget* make_trial_table(TrialLog& log);

}  // namespace abft
