#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

// Where a model runs, and how that is chosen.
namespace abft {

class Backend;

// `cuda_sim` runs the GPU's kernels on the host. It is for tests and debugging.
enum class Device : std::uint8_t { automatic, cpu, cuda, cuda_sim };

// As options and files have them.
inline constexpr auto kDeviceNames = std::to_array<std::string_view>({"auto", "cpu", "cuda", "cuda-sim"});

inline std::string name_of(Device device) {
  return std::string(kDeviceNames.at(static_cast<std::size_t>(device)));
}
Device parse_device(std::string_view text);

// "CPU", "GPU" or "CUDA simulator".
std::string title_of(Device device);

struct DeviceChoice {
  Device device = Device::cpu;  // Never `automatic`.
  std::string note;             // Why a GPU that is there was passed over.
};

// `finds_gpu` throws UnusableGpu for one that cannot be trusted. `automatic` then takes the CPU, and `cuda`
// is refused.
DeviceChoice choose_device(Device wanted, const std::function<bool()>& finds_gpu);

// Whether there is a GPU, once our kernels have passed their self-check on it.
bool finds_gpu_for_kernels();

std::unique_ptr<Backend> make_backend(Device device);

}  // namespace abft
