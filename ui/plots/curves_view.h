#pragma once

#include <QBoxLayout>

#include "ui/session/session.h"

namespace abft {

// Shows accuracy and overhead under one legend. Its menus go into `choices`, as the legend fills the row.
QWidget* make_curves_view(Session& session, QBoxLayout& choices);

}  // namespace abft
