#pragma once

#include <QStatusBar>

#include "ui/session/session.h"

namespace abft {

// Shows what the session is at and what it has to say, with a button for the action that stops and resumes.
void fill_status_bar(QStatusBar& bar, Session& session, QAction& stop);

}  // namespace abft
