#pragma once

#include "engine/common/json.h"
#include "kernels/common/report.h"

// A Tally in saved files, with its counters' names as keys. A counter that a file lacks never counted there.
namespace abft {

inline void to_json(Json& json, const Tally& tally) {
  for (const Counter& counter : kCounters) json[counter.name] = tally.*counter.member;
}

inline void from_json(const Json& json, Tally& tally) {
  for (const Counter& counter : kCounters) tally.*counter.member = json.value(counter.name, Count{0});
}

}  // namespace abft
