// Takes the place of the Parquet readers in a build without Arrow.
#include "engine/common/error.h"
#include "engine/data/formats.h"
#include "engine/data/text_rows.h"

namespace abft {

constexpr const char* kNoArrow =
    "is Parquet, and this build has no Arrow to read it. Build with ./run, or set ABFT_ARROW_ROOT.";

Dataset open_parquet(const std::vector<Path>& /*shards*/, const Monitor& /*monitor*/) {
  throw InputError(kNoArrow);
}

void read_parquet_texts(const std::vector<Path>& /*shards*/, const VisitText& /*visit*/) {
  throw InputError(kNoArrow);
}

}  // namespace abft
