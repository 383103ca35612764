#pragma once

#include "engine/common/progress.h"
#include "engine/model/model_info.h"
#include "kernels/common/number_format.h"

// Tests our own checks for false alarms on extreme inputs.
namespace abft::numerics {

// What `block-accurate` makes of fault-free GEMMs whose input has one mutated value.
struct KernelCheck {
  Device device = Device::cpu;
  NumberFormat format;
  int in_range = 0;  // GEMMs whose mutated value is no larger than calibration's largest,
  int false_alarms_in_range = 0;
  int beyond = 0;  // and the others.
  int false_alarms_beyond = 0;
  int poisoned = 0;
  int spoiled = 0;               // By a repair that changed a value by more than round-off.
  double smallest_detected = 0;  // The least error of one output that raises an alarm, in σ.
};

std::vector<KernelCheck> check_kernels(int gemms, std::uint64_t seed, Device device, const Monitor& monitor);

}  // namespace abft::numerics
