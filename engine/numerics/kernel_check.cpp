#include "engine/numerics/kernel_check.h"

#include <algorithm>

#include "engine/model/lone_gemm.h"
#include "engine/model/torch_math.h"
#include "engine/numerics/mutators.h"
#include "engine/protection/settings.h"

namespace abft::numerics {
namespace {

constexpr int kSide = 32;
constexpr int kDepth = 64;
constexpr int kCalibrationGemms = 64;
constexpr double kSigma = 8;  // Of a sum of kDepth products of standard normals.
constexpr float kLargestOperand = 4;
constexpr int kInt8FractionBits = 4;  // The most with which int8 holds that.

class Checker {
 public:
  Checker(Device device, NumberFormat format, std::uint64_t seed)
      : found{device, format}, random_(seed), gemm_(kSide, kDepth, kSide, operand(), device) {
    task_.faults = {.format = format, .scales = {kInt8FractionBits, kInt8FractionBits}};
    LayerAction surveying{
        .faults = task_.faults, .protection = {.block = 8}, .surveying = Surveying::round_off};
    Calibration calibration{kSigma};
    for (int round = 0; round < kCalibrationGemms; ++round)
      calibration.peaks += gemm_.run(operand(), surveying).peaks;
    task_.protection = protection_for(
        effective({.method = Method::block_accurate, .block = 8}, GemmShape::plain(kSide, kDepth, kSide)),
        calibration);
  }

  void try_mutation() {
    std::vector<float> x = operand();
    float& value = x[random_() % x.size()];
    value = static_cast<float>(
        mutated_inputs({}, false, value, 2 + static_cast<int>(random_() % 9), random_).back());
    const LoneGemm::Outcome outcome = gemm_.run(x, task_);
    const bool in_range = std::abs(value) <= kLargestOperand;
    ++(in_range ? found.in_range : found.beyond);
    (in_range ? found.false_alarms_in_range : found.false_alarms_beyond) +=
        static_cast<int>(outcome.tally.alarms - outcome.tally.poisoned);
    found.poisoned += static_cast<int>(outcome.tally.poisoned);
    const std::vector<float> plain = gemm_.run(x, {.faults = task_.faults}).y;
    const double round_off = 1e-5 * kLargestOperand * std::max<double>(kSigma, std::abs(value));
    const auto kept = [&](float a, float b) {
      return bits_as<std::uint32_t>(a) == bits_as<std::uint32_t>(b) || std::abs(a - b) <= round_off;
    };
    found.spoiled += std::ranges::equal(outcome.y, plain, kept) ? 0 : 1;
  }

  // In powers of √2, down to int8's least step.
  void find_smallest_detected() {
    const std::vector<float> x = operand();
    const double least = found.format.is_quantised() ? power_of_two(-2 * kInt8FractionBits) : 1e-12;
    for (int step = 0; std::exp2(-step / 2.0) >= least; ++step) {
      const double error = std::exp2(-step / 2.0);
      const auto seen = [&](double signed_error) {
        return gemm_.run(x, task_, static_cast<float>(signed_error)).tally.alarms > 0;
      };
      if (!seen(error) || !seen(-error)) return;
      found.smallest_detected = error / kSigma;
    }
  }

  KernelCheck found;

 private:
  std::vector<float> operand() {
    std::vector<float> values(std::size_t{kSide} * kDepth);
    std::normal_distribution<float> normal;
    for (float& value : values) value = std::clamp(normal(random_), -kLargestOperand, kLargestOperand);
    return values;
  }

  std::mt19937_64 random_;
  LoneGemm gemm_;
  LayerAction task_;
};

}  // namespace

std::vector<KernelCheck> check_kernels(int gemms, std::uint64_t seed, Device device, const Monitor& monitor) {
  std::vector<KernelCheck> checks;
  std::vector backends{Device::cpu};
  if (device == Device::cuda_sim) {
    backends.push_back(device);
  } else if (device != Device::cpu && torch_has_gpu()) {
    backends.push_back(Device::cuda);
  }
  for (const Device backend : backends) {
    for (const NumberFormat format :
         {format_named("fp32"), format_named("bf16"), format_named("fp16"), format_named("tf32"),
          format_named("int8"), NumberFormat::fixed(8, 8)}) {
      Checker checker(backend, format, seed);
      for (int gemm = 0; gemm < gemms; ++gemm) {
        monitor.report("Testing our kernels", gemm, gemms);
        checker.try_mutation();
      }
      checker.find_smallest_detected();
      checks.push_back(checker.found);
    }
  }
  return checks;
}

}  // namespace abft::numerics
