#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Repeats the paper's experiments on the open model and data, and shows the report's summary.
QWidget* make_paper_page(Session& session);

}  // namespace abft
