#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Shows along the layers where the overhead is spent, and what each one's faults alone cost in accuracy.
QWidget* make_network_view(Session& session);

// Every layer's MSD distribution, with its T1.
QWidget* make_deviation_overview(Session& session);

}  // namespace abft
