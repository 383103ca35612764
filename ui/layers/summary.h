#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Shows the current settings' figures with their intervals.
QWidget* make_summary(Session& session);

// What the model multiplies without protection, with the reasons one click away.
QWidget* make_coverage(Session& session);

}  // namespace abft
