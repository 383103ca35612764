#include <cuda_runtime.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <vector>

#include "kernels/cuda/check.h"
#include "kernels/cuda/launch_sequence.h"

namespace abft {
namespace {

class ManagedMemory final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* memory = nullptr;
    if (cudaMallocManaged(&memory, bytes) != cudaSuccess) throw std::bad_alloc();
    return memory;
  }
  void do_deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    cudaFree(memory);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

template <class Function>
__global__ void for_each_index(Index count, Function function) {
  const Index index = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) function(index);
}

}  // namespace

class StreamLauncher {
 public:
  explicit StreamLauncher(cudaStream_t stream) : stream_(stream) {
    int device = 0;
    check(cudaGetDevice(&device));
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    check(cudaMemPoolCreate(&pool_, &properties));
    // By default a pool returns its memory to the driver at every synchronisation.
    std::uint64_t keep_all = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all));
  }
  StreamLauncher(const StreamLauncher&) = delete;
  StreamLauncher& operator=(const StreamLauncher&) = delete;
  ~StreamLauncher() {
    release();
    cudaMemPoolDestroy(pool_);
  }

  template <class T>
  T* allocate(Index count) {
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, count * sizeof(T), pool_, stream_));
    allocations_.push_back(memory);
    return static_cast<T*>(memory);
  }

  void wait() { check(cudaStreamSynchronize(stream_)); }

  void release() {
    for (void* memory : allocations_) cudaFreeAsync(memory, stream_);
    allocations_.clear();
  }

  template <class Function>
  void for_each(Index count, Function function) {
    constexpr int kThreads = 128;
    const auto blocks = static_cast<unsigned>(divide_up(count, Index{kThreads}));
    for_each_index<<<blocks, kThreads, 0, stream_>>>(count, function);
    check(cudaGetLastError());
  }

  void exclusive_sum(const Count* from, Count* to, Index count) {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, from, to, count, stream_);
    });
  }

  void sort(const Count* from, Count* to, Index count) {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, count, 0, 64, stream_);
    });
  }

 private:
  // CUB's first call, with no scratch space, only says how much it needs.
  template <class Call>
  void with_scratch(Call call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    check(call(allocate<std::byte>(static_cast<Index>(bytes)), bytes));
  }

  cudaStream_t stream_;
  cudaMemPool_t pool_ = nullptr;
  std::vector<void*> allocations_;
};

std::pmr::memory_resource* cuda_managed_memory() {
  static ManagedMemory memory;
  return &memory;
}

std::unique_ptr<Backend> make_cuda_backend(void* stream) {
  return std::make_unique<launches::LaunchingBackend<StreamLauncher>>(static_cast<cudaStream_t>(stream));
}

}  // namespace abft
