#pragma once

#include "ui/session/session.h"

class QWidget;

namespace abft {

// Shows how far each layer's T1 and T2 stand above its round-off, at the Explore page's settings.
QWidget* make_headroom_plot(Session& session);

}  // namespace abft
