#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// The accuracy and overhead plots, under one legend whose entries show and hide their series.
QWidget* make_curves_view(Session& session, QWidget& axis_choice);

}  // namespace abft
