#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// The figures, the settings, the views of the results, the layers and their deviations.
QWidget* make_explore_page(Session& session);

}  // namespace abft
