#pragma once

#include <map>

#include "engine/common/json.h"

// Reads the JSON objects that people write by hand, in which an unknown key is a mistake.
namespace abft {

using Readers = std::map<std::string, std::function<void(const Json&)>>;

void require_object(const Json& json);

// Hands each value to the reader for its key, in any case.
void read_object(const Json& json, const Readers& readers);

// A number may stand with or without quotes.
std::string as_text(const Json& value);

}  // namespace abft
