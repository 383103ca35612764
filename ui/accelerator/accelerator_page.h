#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// The hardware's settings, beside its costs, undervolting and the map of its elements.
QWidget* make_accelerator_page(Session& session);

}  // namespace abft
