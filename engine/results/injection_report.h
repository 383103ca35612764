#pragma once

#include "engine/common/json.h"
#include "engine/run/injection.h"

namespace abft {

// Under the keys of `abft eval --json`: the counts and the overhead so far, in all and by layer.
OrderedJson injection_json(const Injection& injection);

}  // namespace abft
