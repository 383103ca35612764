#pragma once

#include <QTabWidget>

#include "ui/session/session.h"

// The page on which layers are selected and set, beside the views that follow their settings.
namespace abft {

struct LayersPage {
  QWidget* widget = nullptr;
  QTabWidget* views = nullptr;  // These are what menus lead to.
  std::function<void()> start_filtering;
};

LayersPage make_layers_page(Session& session);

}  // namespace abft
