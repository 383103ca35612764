#include "engine/config/json_object.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

void require_object(const Json& json) {
  if (!json.is_object())
    throw InputError(fmt::format("is of type {}. Write it as {{\"key\": value, …}}.", json.type_name()));
}

void read_object(const Json& json, const Readers& readers) {
  require_object(json);
  Readers unused = readers;
  for (const auto& item : json.items()) {
    const std::string key = lower_case(trim(item.key()));
    if (!readers.contains(key)) {
      std::vector<std::string> known;
      for (const auto& reader : readers) known.push_back(reader.first);
      throw InputError(
          fmt::format("{} is not a known key. Use {}.", in_quotes(item.key()), fmt::join(known, ", ")));
    }
    if (unused.erase(key) == 0) throw InputError("has the key " + in_quotes(key) + " twice. Keep one.");
    within(key, [&] { readers.at(key)(item.value()); });
  }
}

std::string as_text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

}  // namespace abft
