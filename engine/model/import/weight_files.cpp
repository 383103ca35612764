#include "engine/model/import/weight_files.h"

#include <set>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"

namespace abft {

Path weights_in(const Path& folder) {
  for (const char* name : kWeightFiles) {
    if (exists(folder / name)) return folder / name;
  }
  return folder / kWeightFiles.front();
}

std::vector<Path> shards_of(const Path& weights) {
  if (!weights.string().ends_with(".index.json")) return {weights};
  return within(weights.filename(), [&] {
    constexpr std::size_t kMostShards = 1000;
    const Json index = read_json(weights);
    std::set<Path> shards;
    for (const Json& entry : index.is_object() ? index.value("weight_map", Json()) : Json()) {
      const Path name = entry.is_string() ? entry.get<std::string>() : "";
      if (name.empty() || name != name.filename() || name.string().starts_with('.'))
        throw InputError("lists the shard " + in_quotes(name.string()) +
                         ", which is not a file beside it. Save the model again.");
      shards.insert(weights.parent_path() / name);
    }
    if (shards.empty() || shards.size() > kMostShards)
      throw InputError("does not list 1 to 1,000 shards. Save the model again.");
    return std::vector(shards.begin(), shards.end());
  });
}

}  // namespace abft
