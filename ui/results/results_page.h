#pragma once

#include <QWidget>

#include "engine/results/printed_results.h"
#include "ui/session/session.h"

namespace abft {

// Shows the curves and the table of a run that was measured elsewhere, such as on a cluster.
QWidget* make_results_page(Session& session, const PrintedResults& results);

}  // namespace abft
