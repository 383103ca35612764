#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Shows the number format, the samples, the margin, the trials and the seed, in one row.
QWidget* make_run_settings(Session& session);

}  // namespace abft
