#pragma once

#include "engine/tune/space.h"

// Says which choices of the menu a layer's method and pins leave open.
namespace abft {

// A pinned value that is not on the menu is stood for by the nearest that is.
class OpenChoices {
 public:
  OpenChoices(const std::string& layer, const LayerSettings& settings, double sigma,
              const PinnedSettings& pins);

  bool has_any_on(const menu::Page& page) const;
  bool has(int number) const;

 private:
  bool is_pinned(Field field) const { return pinned_.contains(field); }

  LayerSettings settings_;
  std::set<Field> pinned_;
  bool may_go_unchecked_;
  menu::Steps own_steps_;  // Those of the layer's settings.
};

}  // namespace abft
