#include "kernels/simulator/simulator.h"

#include "kernels/cuda/gpu_backend.h"
#include "kernels/simulator/simulated_device.h"

namespace abft {

std::unique_ptr<Backend> make_simulated_backend(const SimulatorOptions& options) {
  return std::make_unique<gpu::GpuBackend<simulator::SimulatedDevice>>(options.scratch, options);
}

}  // namespace abft
