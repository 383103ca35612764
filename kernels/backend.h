#pragma once

#include <memory>

#include "kernels/common/layer_job.h"

namespace abft {

// Injects faults into a finished GEMM and protects it. One thread uses a back end at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  // Writes αW for each block of rows of a fixed weight, as [gemm][row block][K]. Only W is read.
  virtual void sum_weights(const Gemm& gemm, int block, double* sums) = 0;
  virtual void inject(const LayerJob& job) = 0;
  virtual void protect(const LayerJob& job) = 0;

  void run(const LayerJob& job) {
    if (job.faults.ber > 0) inject(job);
    if (job.needs_checksums()) protect(job);
  }
};

std::unique_ptr<Backend> make_cpu_backend();

// Queues its work on a cudaStream_t and never waits for it. Only in builds that found nvcc.
std::unique_ptr<Backend> make_cuda_backend(void* stream);

}  // namespace abft
