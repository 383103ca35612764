#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Lists the kept runs, plots those that are ticked, and sets the chosen one against the current settings.
QWidget* make_runs_page(Session& session, const std::function<void()>& ask_for_files);

}  // namespace abft
