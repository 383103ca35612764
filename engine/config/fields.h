#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/protection/settings.h"

// A layer's settings one by one, for files, options and the window alike.
namespace abft {

enum class Field : std::uint8_t {
  method,
  ber,
  t1,
  t2,
  block,
  uncorrectable,
  range,
  stages,
  format,
  site,
  fault,
  bits,
  checks
};

inline constexpr std::array kFields{
    Field::method, Field::ber,    Field::t1,   Field::t2,    Field::block, Field::uncorrectable, Field::range,
    Field::stages, Field::format, Field::site, Field::fault, Field::bits,  Field::checks};

struct FieldInfo {
  std::string name;  // The key in a config file, and with "--" in front the option.
  std::string title;
  std::string help;
  std::vector<std::string> choices;  // For a menu. Empty for a number.
  bool takes_others = false;
};

const FieldInfo& info_of(Field field);
inline std::string name_of(Field field) { return info_of(field).name; }

// Settings pass through their text form, which is exact. One that is left to the method is "".
std::string get(const LayerSettings& settings, Field field);
void set(LayerSettings& settings, Field field, std::string_view text);

// Whether it has any effect beside the other settings.
bool applies(Field field, const LayerSettings& settings);

// Whether a file or a command spells it out as a default: the main ones always, and the others where set.
bool is_worth_stating(Field field, const LayerSettings& settings);

}  // namespace abft
