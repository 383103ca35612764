#pragma once

#include <sanitizer/asan_interface.h>

#include <cstring>
#include <stdexcept>

#include "kernels/cuda/arena.h"
#include "kernels/simulator/scheduler.h"
#include "kernels/timing.h"

// Stands in for a GPU's stream, on the host.
namespace abft::simulator {

// What GpuBackend needs of a device.
class SimulatedDevice {
 public:
  explicit SimulatedDevice(const SimulatorOptions& options) : options_(options), scheduler_(options) {}

  template <class Kernel>
  void launch(const Kernel& kernel, Index blocks) {
    using Shared = Kernel::Shared;
    scheduler_.run({static_cast<int>(smaller<Index>(blocks, options_.blocks)), Kernel::kCooperative,
                    sizeof(Shared), [&](void* shared) { kernel(*static_cast<Shared*>(shared)); }});
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const {
    if (options_.grants_memory && !options_.grants_memory(bytes))
      throw std::runtime_error("CUDA: out of memory");
    return {std::memset(::operator new(bytes), kGarbage, bytes),
            [](void* memory) { ::operator delete(memory); }};
  }

  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void wait() {}
  static std::vector<double> seconds_of(const Steps& steps) { return seconds_on_host(steps); }

  // No kernel may count on what an earlier layer left, and the address sanitizer guards each array's ends.
  static void reuse(void* memory, Index bytes, const gpu::Arena& arena) {
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    for (const auto [offset, size] : arena.arrays()) {
      void* array = static_cast<std::byte*>(memory) + offset;
      ASAN_UNPOISON_MEMORY_REGION(array, size);
      std::memset(array, kGarbage, size);
    }
  }

 private:
  SimulatorOptions options_;
  Scheduler scheduler_;
};

}  // namespace abft::simulator
