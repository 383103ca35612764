#include "engine/model/process.h"

#include <ATen/Parallel.h>
#include <malloc.h>

#include "engine/model/torch.h"

namespace abft {

void configure_process() {
  // Otherwise every large activation is mapped, faulted in and unmapped again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);
  at::set_num_threads(1);
  at::globalContext().setAllowTF32CuDNN(false);
  at::globalContext().setAllowTF32CuBLAS(false);
  at::globalContext().setDeterministicCuDNN(true);
}

}  // namespace abft
