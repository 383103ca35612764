#include "engine/model/device.h"

#include "engine/common/error.h"
#include "engine/config/values.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/simulator/simulator.h"

namespace abft {

Device parse_device(std::string_view text) { return parse_name<Device>(text, kDeviceNames, "a device"); }

std::string title_of(Device device) {
  return device == Device::cuda ? "GPU" : device == Device::cuda_sim ? "CUDA simulator" : "CPU";
}

DeviceChoice choose_device(Device wanted, const std::function<bool()>& finds_gpu) {
  if (wanted == Device::cpu || wanted == Device::cuda_sim) return {wanted};
  try {
    if (finds_gpu()) return {Device::cuda};
  } catch (const UnusableGpu& error) {
    if (wanted == Device::automatic)
      return {Device::cpu, std::string("This runs on the CPU, as ") + error.what() + '.'};
    throw InputError(std::string("--device cuda: ") + error.what() + ". Use --device cpu.");
  }
  if (wanted == Device::automatic) return {};
  throw InputError(
      "--device cuda: there is no NVIDIA GPU, or this build has no CUDA kernels. Use --device cpu.");
}

bool finds_gpu_for_kernels() { return has_cuda_device() && make_backend(Device::cuda); }

// LibTorch queues its work on the default stream, and so the kernels go there too.
std::unique_ptr<Backend> make_backend(Device device) {
  if (device == Device::cuda) return make_cuda_backend(nullptr);
  return device == Device::cuda_sim ? make_simulated_backend() : make_cpu_backend();
}

}  // namespace abft
