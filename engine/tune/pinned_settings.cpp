#include "engine/tune/pinned_settings.h"

namespace abft {

Config untuned(Config config, const PinnedSettings& pins) {
  for (const Field field : kTunedFields) {
    // What becomes of uncorrectable values is part of a method, and is chosen only along with that.
    const bool is_part_of_method = field == Field::method || field == Field::uncorrectable;
    const auto stays = [&](const std::string& layer) {
      return pins.holds(layer, field) || (is_part_of_method && pins.holds(layer, Field::method));
    };
    if (!stays(PinnedSettings::kEveryLayer))
      set(config.defaults, field, get({.method = kMethodOfFreeLayers}, field));
    for (const auto& [layer, own] : std::map(config.layers)) {
      const bool was_left_unchecked = field == Field::method && pins.may_leave_unchecked &&
                                      config.settings_of(layer).method == Method::none;
      const bool is_own = is_part_of_method ? stays(layer) : pins.fields.contains({layer, field});
      if (!is_own || was_left_unchecked) config.inherit(layer, field);
    }
  }
  return config;
}

Config with_defaults_of(const LayerSettings& defaults, const Config& tuned,
                        std::span<const std::string> layer_names) {
  Config config = tuned;
  for (const Field field : kTunedFields) {
    set(config.defaults, field, get(defaults, field));
    for (const std::string& name : layer_names) {
      const LayerSettings settings = tuned.settings_of(name);
      const bool matters = field == Field::method || applies(field, settings);
      if (matters && get(config.settings_of(name), field) != get(settings, field))
        config.override_with(name, field, get(settings, field));
    }
  }
  return config;
}

}  // namespace abft
