#pragma once

#include <QWidget>

#include "ui/session/session.h"

// Fields for what holds for a whole run.
namespace abft {

QWidget* make_format_field(Session& session);
QWidget* make_allowed_drop_field(Session& session);

// A button that says how many samples run. Behind it are the samples, the margin, the trials and the seed.
QWidget* make_sampling_button(Session& session);

}  // namespace abft
