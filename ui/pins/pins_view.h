#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Shows the pinned runs' figures beside the current ones, and the settings in which the chosen one differs.
QWidget* make_pins_view(Session& session);

}  // namespace abft
