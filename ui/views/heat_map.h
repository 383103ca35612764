#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Shows accuracy and overhead over T1 × T2, with the same thresholds in all layers.
QWidget* make_heat_maps(Session& session);

}  // namespace abft
