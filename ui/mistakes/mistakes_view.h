#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Shows the misclassified samples. For the chosen one: its picture, and the error map of the selected or the
// worst layer.
QWidget* make_mistakes_view(Session& session);

}  // namespace abft
