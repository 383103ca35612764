#pragma once

#include "engine/common/json.h"

// The JSON Schema of config files, for editors and validators.
namespace abft {

// resources/config.schema.json is a copy of it, which `abft schema` prints and a test keeps current.
OrderedJson config_schema();

}  // namespace abft
