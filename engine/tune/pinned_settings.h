#pragma once

#include <set>

#include "engine/config/config.h"

// Says which settings the tuner has to leave as the config has them.
namespace abft {

// The method comes first, as it decides which of the others apply.
inline constexpr std::array kTunedFields{Field::method, Field::stages, Field::uncorrectable, Field::t1,
                                         Field::t2,     Field::block,  Field::range};

// A layer whose method is free starts from this one, as its stages cover most of the others.
inline constexpr Method kMethodOfFreeLayers = Method::guarded;

struct PinnedSettings {
  static constexpr const char* kEveryLayer = "";

  std::set<std::pair<std::string, Field>> fields{{kEveryLayer, Field::method}};
  bool may_leave_unchecked = false;  // Even where the method is pinned.

  bool holds(const std::string& layer, Field field) const {
    return fields.contains({kEveryLayer, field}) || fields.contains({layer, field});
  }
  bool frees_methods() const { return !holds(kEveryLayer, Field::method); }
};

// Forgets all that the tuner is about to set, so that applying a trial does not make a new study of it.
Config untuned(Config config, const PinnedSettings& pins);

// Takes the tuned fields' defaults from `defaults`, and leaves each layer running as it did. Other methods'
// curves follow the defaults, and so stay where they were when a trial is applied.
Config with_defaults_of(const LayerSettings& defaults, const Config& tuned,
                        std::span<const std::string> layer_names);

}  // namespace abft
