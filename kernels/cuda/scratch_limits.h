#pragma once

#include "kernels/common/host_device.h"

// Bounds the memory that the kernels take beside the model's.
namespace abft {

// The bytes of a GPU back end's one arena. It grows to what the layers need, and no further than `most`.
struct ScratchLimits {
  Index slice = Index{256} << 20;  // A batch that would need more goes in slices of samples.
  Index round = Index{64} << 20;   // Of that, for the tiles that are examined at one time.
  Index most = Index{1} << 30;     // A sample that alone needs more is refused.
};

}  // namespace abft
