#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Runs the numerics lab, and shows its findings.
QWidget* make_numerics_page(Session& session);

}  // namespace abft
