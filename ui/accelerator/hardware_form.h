#pragma once

#include <QWidget>

#include "ui/session/session.h"

namespace abft {

// Edits the config's hardware: the array, its broken elements and the energies.
QWidget* make_hardware_form(Session& session);

}  // namespace abft
