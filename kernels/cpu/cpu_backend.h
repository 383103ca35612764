#pragma once

#include <functional>

#include "kernels/backend.h"

namespace abft {

using PartOfWork = std::function<void(Index begin, Index end)>;

// Calls `work` for parts of so many values, on any threads, and returns when all are done.
using ShareOut = void (*)(Index count, const PartOfWork& work);

// For a caller whose other threads would be idle. They share one sample's range test, and no figure changes.
std::unique_ptr<Backend> make_cpu_backend(ShareOut share_out);

}  // namespace abft
