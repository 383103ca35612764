#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/common/layer_job.h"
#include "kernels/common/pointwise.h"
#include "kernels/convolution.h"
#include "kernels/timing.h"

// What the engine asks of a CPU or a GPU around each library GEMM.
namespace abft {

// Injects faults into a finished GEMM and protects it. One thread uses a back end at a time. All pointers but
// that to the broken elements are in its own memory, and a GPU's back end only queues its work.
class Backend {
 public:
  virtual ~Backend() = default;

  // Writes αW for each block of rows of a fixed weight, as [gemm][row block][K]. Only W is read.
  virtual void sum_weights(const Gemm& gemm, int block, double* sums) = 0;

  // Attention rounds both of its operands, and a GPU does so in one launch.
  virtual void round(Rounding first, Rounding second) = 0;

  // Before the GEMM, for faults in its inputs. It writes through the views of X and W, so those are of
  // copies.
  void corrupt_inputs(const LayerJob& job) {
    for_each_slice({job.batch, job.faults, {}, {}, job.tally}, [&](const LayerJob& slice) { inject(slice); });
  }

  // After the GEMM: all other faults, and the protection.
  void run(const LayerJob& job) {
    for_each_slice(job, [&](LayerJob& slice) {
      if (slice.faults.broken.any()) break_sums(slice);
      if (slice.has_faults_after_inputs()) slice.stored = inject(slice);
      if (slice.protection.runs > 1 || slice.protection.range.enabled || slice.needs_checksums()) scan(slice);
      if (slice.needs_checksums()) check(slice);
    });
  }

  // After the protection. Y has its channels last.
  virtual void finish(float* y, Index pixels, int channels, const Finish& steps) = 0;

  // Waits until all that was asked so far is done.
  virtual void wait() {}

  // How long each step takes on the device, when one follows the other without a wait.
  virtual std::vector<double> seconds_of(const Steps& steps) { return seconds_on_host(steps); }

  // For callers without tensors of their own. A copy goes in either direction, and is done on return.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  // The kernels that it has launched so far. The CPU launches none.
  virtual Count launches() const { return 0; }

 private:
  // Gets ready for a job, and returns how many of its samples go through the stages together.
  virtual int plan(const LayerJob& job) = 0;

  // The stages. `begin` may sum the operands, and `scan` takes the sums that are left, after the range test.
  virtual void begin(const LayerJob& /*slice*/) {}
  virtual void break_sums(LayerJob& slice) = 0;  // It also moves the list of broken elements to its memory.
  virtual SortedPlaces inject(const LayerJob& slice) = 0;  // Returns the faults that stay in stored weights.
  virtual void scan(const LayerJob& slice) = 0;
  virtual void check(const LayerJob& slice) = 0;  // Detects, locates and repairs.

  template <class Stages>
  void for_each_slice(const LayerJob& job, Stages stages) {
    const GemmBatch& all = job.batch;
    const int together = plan(job);
    for (int sample = 0; sample < all.samples; sample += together) {
      LayerJob slice = job;
      slice.batch = {all[Index{sample} * job.shape().gemms], smaller(together, all.samples - sample),
                     all.first_sample + sample};
      begin(slice);
      stages(slice);
    }
  }
};

// An array in a back end's memory.
template <class T>
class Buffer {
 public:
  Buffer(Backend& backend, const std::vector<T>& values)
      : backend_(&backend), size_(values.size()), memory_(backend.allocate(size_ * sizeof(T))) {
    backend.copy(data(), values.data(), size_ * sizeof(T));
  }
  Buffer(Backend& backend, Index size) : Buffer(backend, std::vector<T>(size)) {}

  T* data() const { return static_cast<T*>(memory_.get()); }

  // Waits for the work that is queued.
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    backend_->copy(values.data(), data(), size_ * sizeof(T));
    return values;
  }

 private:
  Backend* backend_;
  std::size_t size_;
  std::shared_ptr<void> memory_;
};

// A device's own clean GEMMs, where they beat those of the caller's library. It is apart from Backend so that
// libabft, which multiplies nothing, need not link it. Any number of threads may use it at once.
class GemmLibrary {
 public:
  virtual ~GemmLibrary() = default;

  // `int8` is set where W and X hold integers at those scales.
  virtual std::unique_ptr<Convolution> pack(const Convolution::Form& form, const float* w,
                                            std::optional<Scales> int8) const = 0;

  // For a W that is an activation. In W and X one of the two steps is 1, and Y is row by row.
  virtual bool is_faster_for(const GemmShape& shape) const = 0;
  virtual void multiply(const GemmBatch& batch) const = 0;
};

std::unique_ptr<Backend> make_cpu_backend();
const GemmLibrary& cpu_gemm_library();

}  // namespace abft
