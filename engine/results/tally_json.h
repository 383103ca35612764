#pragma once

#include "engine/common/json.h"
#include "engine/protection/overhead.h"

// A Tally and a Cost in saved files, with their members' names as keys. A counter that a file lacks never
// counted there.
namespace abft {

inline void to_json(Json& json, const Tally& tally) {
  for (const Counter& counter : kCounters) json[counter.name] = tally.*counter.member;
}

inline void from_json(const Json& json, Tally& tally) {
  for (const Counter& counter : kCounters) tally.*counter.member = json.value(counter.name, Count{0});
}

// NOLINTBEGIN
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operations, multiplications, additions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, detection, recovery, gemm_operations)
// NOLINTEND

}  // namespace abft
