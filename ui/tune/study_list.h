#pragma once

#include <QWidget>

#include "engine/common/files.h"

namespace abft {

// Lists the tuning studies that the window has saved, the newest first, and opens one of them or another
// file.
QWidget* make_study_list(const std::function<void(const Path&)>& open);

}  // namespace abft
