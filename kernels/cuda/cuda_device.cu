#include <cuda_runtime.h>

#include <map>
#include <mutex>
#include <set>

#include "kernels/cuda/check.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/gpu_backend.h"
#include "kernels/self_check.h"

namespace abft {
namespace {

constexpr int kOldestArchitecture = 75;

// More blocks than are resident even out uneven work. Far more would only repeat each block's set-up.
constexpr int kMostWaves = 16;

template <class Kernel>
__global__ void __launch_bounds__(gpu::kBlockSize, 1) run_kernel(const __grid_constant__ Kernel kernel) {
  using Shared = typename Kernel::Shared;
  __shared__ alignas(Shared) unsigned char shared[sizeof(Shared)];
  kernel(reinterpret_cast<Shared&>(shared));
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device));
  return device;
}

int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, current_device()));
  return value;
}

class Stream {
 public:
  explicit Stream(void* stream) : stream_(static_cast<cudaStream_t>(stream)) {}

  template <class Kernel>
  void launch(Kernel kernel, Index blocks) {
    const void* function = reinterpret_cast<const void*>(&run_kernel<Kernel>);
    const Index most = resident_blocks(function) * (Kernel::kCooperative ? 1 : kMostWaves);
    const dim3 grid(static_cast<unsigned>(smaller(blocks, most)));
    void* arguments[] = {&kernel};
    check(Kernel::kCooperative
              ? cudaLaunchCooperativeKernel(function, grid, gpu::kBlockSize, arguments, 0, stream_)
              : cudaLaunchKernel(function, grid, gpu::kBlockSize, arguments, 0, stream_));
  }

  static std::shared_ptr<void> allocate(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
  }

  void copy(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
    wait();
  }

  void wait() { check(cudaStreamSynchronize(stream_)); }

  std::vector<double> seconds_of(const Steps& steps) {
    std::vector<double> seconds;
    std::vector<Event> marks{mark()};
    for (const std::function<void()>& step : steps) {
      step();
      marks.push_back(mark());
    }
    wait();
    for (std::size_t step = 0; step < steps.size(); ++step) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, marks[step].get(), marks[step + 1].get()));
      seconds.push_back(1e-3 * milliseconds);
    }
    return seconds;
  }

  static void reuse(void* /*memory*/, Index /*bytes*/, const gpu::Arena& /*arena*/) {}

 private:
  using Event = std::shared_ptr<CUevent_st>;

  Event mark() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event));
    const Event owner(event, cudaEventDestroy);
    check(cudaEventRecord(event, stream_));
    return owner;
  }

  Index resident_blocks(const void* function) {
    int& each = blocks_per_multiprocessor_[function];
    if (each == 0) check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, gpu::kBlockSize, 0));
    return Index{each} * multiprocessors_;
  }

  cudaStream_t stream_;
  int multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount);
  std::map<const void*, int> blocks_per_multiprocessor_;
};

// CUDA writes 13.0 as 13000.
std::string version_text(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

void vet(Backend& backend) {
  const int major = attribute(cudaDevAttrComputeCapabilityMajor);
  const int minor = attribute(cudaDevAttrComputeCapabilityMinor);
  if (10 * major + minor < kOldestArchitecture) {
    throw UnusableGpu("the card is too old: it has compute capability " + std::to_string(major) + '.' +
                      std::to_string(minor) + ", and the kernels need 7.5");
  }
  if (attribute(cudaDevAttrCooperativeLaunch) == 0)
    throw UnusableGpu("the driver offers no cooperative launches on this card");
  if (const auto difference = difference_from_cpu(backend))
    throw UnusableGpu("the kernels fail their self-check on this card: " + *difference);
}

}  // namespace

bool has_cuda_device() {
  int driver = 0;
  int devices = 0;
  check(cudaDriverGetVersion(&driver));
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (driver == 0 || status == cudaErrorNoDevice || status == cudaErrorStubLibrary) return false;
  if (driver / 1000 < CUDART_VERSION / 1000) {
    throw UnusableGpu("the NVIDIA driver is too old: it runs CUDA " + version_text(driver) +
                      ", and this build needs " + version_text(CUDART_VERSION / 1000 * 1000) +
                      ". Update the driver");
  }
  if (status != cudaSuccess)
    throw UnusableGpu(std::string("the NVIDIA driver does not start: ") + cudaGetErrorString(status));
  return devices > 0;
}

std::unique_ptr<Backend> make_cuda_backend(void* stream) {
  if (!has_cuda_device()) throw UnusableGpu("no NVIDIA GPU was found");
  static std::mutex mutex;
  static std::set<int> vetted;
  const std::scoped_lock lock(mutex);
  try {
    auto backend = std::make_unique<gpu::GpuBackend<Stream>>(ScratchLimits(), stream);
    if (!vetted.contains(current_device())) vet(*backend);
    vetted.insert(current_device());
    return backend;
  } catch (const CudaError& error) {
    throw UnusableGpu(std::string("the kernels do not run on this card (") + error.what() + ')');
  }
}

}  // namespace abft
