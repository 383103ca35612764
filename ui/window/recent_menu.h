#pragma once

#include <QMenu>

#include "ui/session/session.h"

// Remembers what was opened.
namespace abft {

// The pairs of model and data that were opened last, kept between runs.
QMenu* make_recent_menu(Session& session, QWidget* parent);

}  // namespace abft
