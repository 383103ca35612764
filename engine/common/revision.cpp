#include "engine/common/revision.h"

#include <fmt/format.h>

#include <limits>

#include "engine/common/error.h"

namespace abft {

int revision_in(const Json& json) {
  if (!json.contains(kRevisionKey)) return 1;
  const Json& stamp = json[kRevisionKey];
  if (!stamp.is_number_integer() || stamp < 1 || stamp > std::numeric_limits<int>::max())
    throw InputError(fmt::format("has a damaged {}. Restore it from a copy.", kRevisionKey));
  return stamp;
}

std::string revision_note(int revision) {
  if (revision == kEngineRevision) return "";
  return fmt::format(
      "These figures are from engine revision {}. This is revision {}, whose figures may differ.", revision,
      kEngineRevision);
}

}  // namespace abft
