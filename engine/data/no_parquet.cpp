// Takes the place of parquet.cpp in a build without Arrow.
#include "engine/common/error.h"
#include "engine/data/formats.h"

namespace abft {

Dataset open_parquet(const std::vector<Path>& /*shards*/, const Monitor& /*monitor*/) {
  throw InputError(
      "is Parquet, and this build has no Arrow to read it. Build with ./run, or set ABFT_ARROW_ROOT.");
}

}  // namespace abft
