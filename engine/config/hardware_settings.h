#pragma once

#include "engine/common/json.h"
#include "engine/hardware/hardware.h"

// The accelerator's settings one by one, for files, options and the window alike.
namespace abft {

struct HardwareSetting {
  std::string option;  // With underscores, also its key in a config's `hardware`.
  std::string form;
  std::string title;
  std::string help;
  std::vector<std::string> choices;
  std::string (*get)(const Hardware&);
  void (*set)(Hardware&, std::string_view);

  std::string key() const;
  bool is_set_in(const Hardware& hardware) const { return get(hardware) != get({}); }
};

const std::vector<HardwareSetting>& hardware_settings();
const HardwareSetting& hardware_setting(std::string_view option);

std::string text_of(CostKind kind);
std::string text_of(const SystolicArray& array);  // "32×32 ws"

// The side of the tiles that an array finishes one by one.
int block_for(const SystolicArray& array);

Hardware hardware_in(const Json& json);
OrderedJson to_json(const Hardware& hardware);

}  // namespace abft
