#pragma once

#include <array>
#include <optional>
#include <span>

#include "engine/protection/methods.h"
#include "engine/protection/quantisation.h"

// Leads from what a user sets for a layer, through its method's defaults and calibration, to the absolute
// numbers that the kernels get.
namespace abft {

// Which are on, in a method that has both a range test and checksums.
enum class Stages : std::uint8_t { both, range, checksums };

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
  std::optional<double> range;                 // A share of the calibrated range. Likewise.
  Stages stages = Stages::both;
  NumberFormat format;
  FaultModel faults;

  bool operator==(const LayerSettings&) const = default;
};

// Settings with the method's preset applied. Equal ones give equal results.
struct EffectiveSettings {
  double ber = 0;
  bool checksums = false;
  Threshold t1;
  Threshold t2;
  int block = 0;
  Uncorrectable uncorrectable = Uncorrectable::ignore;
  double range = 0;  // 0: nothing needs the calibrated range.
  bool range_test = false;
  bool guided = false;
  bool weighted = false;
  int runs = 1;
  NumberFormat format;
  FaultModel faults;

  bool is_protected() const { return checksums || range_test || runs > 1; }
  auto operator<=>(const EffectiveSettings&) const = default;
};

EffectiveSettings effective(const LayerSettings& settings, const GemmShape& shape);

// What clean runs showed of one layer. The peaks are for one block size and number format.
struct Calibration {
  static constexpr double kFloorFactor = 8;
  static constexpr double kPoisonFactor = 1024;

  double sigma = 0;
  Peaks peaks;
  double lowest = 0;  // Of Y, and of 0.
  double highest = 0;
  Quantisation quantisation;
  double first_column_reach = 1;  // As in a Protection. σ and the range then leave that column out.
  double blank = 0;               // As in a Protection.

  double gemm_floor() const { return kFloorFactor * peaks.gemm_deviation; }
  double tile_floor() const { return kFloorFactor * peaks.tile_deviation; }
  double line_floor() const { return kFloorFactor * peaks.line_deviation; }
};

Protection protection_for(const EffectiveSettings& settings, const Calibration& calibration);

// The bits that faults hit in one GEMM, on average.
double expected_flips(const GemmShape& shape, const FaultSettings& faults);

}  // namespace abft
