#pragma once

#include <memory>
#include <memory_resource>

#include "kernels/common/layer_job.h"

namespace abft {

// Injects faults into a finished GEMM and protects it. One thread uses a back end at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  // Writes αW for each block of rows of a fixed weight, as [gemm][row block][K]. Only W is read.
  virtual void sum_weights(const Gemm& gemm, int block, double* sums) = 0;

  // Rounds operands to an encoding of under 32 bits.
  virtual void round(const float* from, float* to, Index count, Encoding encoding) = 0;

  // Before the GEMM, for faults in its inputs. It writes through the views of X and W, so those are of
  // copies.
  virtual void corrupt_inputs(const LayerJob& job) = 0;

  // After the GEMM: all other faults, and the protection.
  virtual void run(const LayerJob& job) = 0;

  // Until all that was asked so far is done.
  virtual void wait() {}
};

std::unique_ptr<Backend> make_cpu_backend();

// Queues its work on a cudaStream_t and waits only when asked to. Only in builds that found nvcc.
std::unique_ptr<Backend> make_cuda_backend(void* stream);

// What the host and the GPU can both reach. Likewise.
std::pmr::memory_resource* cuda_managed_memory();

}  // namespace abft
