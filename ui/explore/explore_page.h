#pragma once

#include <QTabWidget>

#include "ui/session/session.h"

// The first page shows the figures, the settings, the views of the results, the layers and their deviations.
namespace abft {

struct ExplorePage {
  QWidget* widget = nullptr;
  QTabWidget* views = nullptr;  // These are what menus and other pages lead to.
  QWidget* ber = nullptr;
  QWidget* filter = nullptr;
};

ExplorePage make_explore_page(Session& session);

}  // namespace abft
