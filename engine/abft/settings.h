#pragma once

#include <array>
#include <optional>

#include "kernels/common/layer_job.h"

namespace abft {

enum class Method : std::uint8_t { none, accurate, block_accurate, approx, block_approx };

inline constexpr std::array kMethods{Method::none, Method::accurate, Method::block_accurate, Method::approx,
                                     Method::block_approx};

constexpr bool uses_thresholds(Method method) {
  return method == Method::approx || method == Method::block_approx;
}
constexpr bool uses_blocks(Method method) {
  return method == Method::block_accurate || method == Method::block_approx;
}

// Absolute, or a multiple of σ, the standard deviation of the layer's clean output.
struct Threshold {
  double value = 0;
  bool in_sigma = false;

  double absolute(double sigma) const { return in_sigma ? value * sigma : value; }
  auto operator<=>(const Threshold&) const = default;
};

struct LayerSettings {
  Method method = Method::block_approx;
  double ber = 1e-8;
  Threshold t1{8, true};
  Threshold t2{8, true};
  int block = 16;
  std::optional<Uncorrectable> uncorrectable;  // Unset: as the method has it.

  bool operator==(const LayerSettings&) const = default;
};

// Settings with the method's preset applied. Equal ones give equal results.
struct EffectiveSettings {
  double ber = 0;
  bool checked = false;
  Threshold t1;
  Threshold t2;
  int block = 0;
  Uncorrectable uncorrectable = Uncorrectable::ignore;

  auto operator<=>(const EffectiveSettings&) const = default;
};

EffectiveSettings effective(const LayerSettings& settings, const GemmShape& shape);

// What clean runs showed of one layer at one block size.
struct Calibration {
  static constexpr double kFloorFactor = 8;
  static constexpr double kPoisonFactor = 1024;

  double sigma = 0;
  Peaks peaks;

  double gemm_floor() const { return kFloorFactor * peaks.gemm_deviation; }
  double tile_floor() const { return kFloorFactor * peaks.tile_deviation; }
  double line_floor() const { return kFloorFactor * peaks.line_deviation; }
};

Protection protection_for(const EffectiveSettings& settings, const Calibration& calibration);

}  // namespace abft
