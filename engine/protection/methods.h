#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/layer_job.h"

// The methods of protection. Each is a row that switches on some of the kernels' stages. Options, help, the
// schema, colours, costs and the tuner's choices all come from these tables.
namespace abft {

// In the order in which they run.
struct MethodStages {
  int runs = 1;                // Of the whole GEMM. Several vote on each element.
  bool range_test = false;     // Of each element, against the calibrated range.
  bool checksums = false;      // Detect, locate and correct.
  bool tiles = false;          // The checksums work on blocks of Y.
  bool thresholds = false;     // They pass what is within T1 and T2, and not just round-off.
  bool guided_search = false;  // Where suspects are recomputed, the deviations choose which come first.
  bool weighted = false;       // A weighted checksum of each column takes the place of the rows' checksums.
};

// Numbers the rows of kMethodTable.
enum class Method : std::uint8_t {
  none,
  accurate,
  block_accurate,
  approx,
  block_approx,
  tmr,
  range,
  guarded,
  dmr,
  weighted
};

struct MethodInfo {
  std::string_view name;
  std::string_view help;  // It continues a sentence that starts with the name.
  MethodStages stages;
  std::uint32_t colour = 0;  // Okabe and Ito's come first, as they stay apart for colour-blind readers.
  Uncorrectable uncorrectable = Uncorrectable::zero;  // This and the next are defaults.
  double range = 0;
  bool is_in_paper = false;
  bool is_plotted = false;  // When the window opens.
};

inline constexpr auto kMethodTable = std::to_array<MethodInfo>({
    {.name = "none", .help = "checks nothing", .colour = 0x7F7F7F, .is_in_paper = true, .is_plotted = true},
    {.name = "accurate",
     .help = "acts on any deviation of a checksum above round-off",
     .stages = {.checksums = true},
     .colour = 0xD55E00,
     .uncorrectable = Uncorrectable::ignore,
     .is_in_paper = true,
     .is_plotted = true},
    {.name = "block-accurate",
     .help = "does so tile by tile",
     .stages = {.checksums = true, .tiles = true},
     .colour = 0xE69F00,
     .uncorrectable = Uncorrectable::ignore,
     .is_in_paper = true,
     .is_plotted = true},
    {.name = "approx",
     .help = "acts only above T1 and T2",
     .stages = {.checksums = true, .thresholds = true},
     .colour = 0x009E73,
     .is_in_paper = true,
     .is_plotted = true},
    {.name = "block-approx",
     .help = "does so tile by tile",
     .stages = {.checksums = true, .tiles = true, .thresholds = true},
     .colour = 0x0072B2,
     .is_in_paper = true,
     .is_plotted = true},
    {.name = "tmr", .help = "runs three times and votes", .stages = {.runs = 3}, .colour = 0x8C6D31},
    {.name = "range",
     .help = "catches outputs outside the calibrated range",
     .stages = {.range_test = true},
     .colour = 0x56B4E9,
     .range = 1,
     .is_plotted = true},
    {.name = "guarded",
     .help = "recomputes what a range test and block checksums suspect",
     .stages =
         {.range_test = true, .checksums = true, .tiles = true, .thresholds = true, .guided_search = true},
     .colour = 0x882288,
     .uncorrectable = Uncorrectable::recompute,
     .range = 0.6,
     .is_plotted = true},
    {.name = "dmr",
     .help = "runs twice, and a third time where the two differ",
     .stages = {.runs = 2},
     .colour = 0x999933},
    {.name = "weighted",
     .help = "locates an error in its column with a second, weighted checksum",
     .stages = {.checksums = true, .tiles = true, .thresholds = true, .weighted = true},
     .colour = 0x44AA99},
});

// Clean values lie outside this share of the calibrated range so seldom that zeroing them costs no accuracy.
inline constexpr double kHarmlessRange = 2;

// What can become of a value that cannot be repaired, in the order of `Uncorrectable`.
struct UncorrectableInfo {
  std::string_view name;
  std::string_view help;
  std::string_view replaced = "zeroed";  // The word for a value that it has replaced.
  double least_range = 0;    // The default range is no tighter, as a false alarm would do harm there.
  bool needs_range = false;  // Even in a method without a range test.
};

inline constexpr auto kUncorrectableTable = std::to_array<UncorrectableInfo>({
    {.name = "ignore", .help = "leaves them"},
    {.name = "zero", .help = "clears them", .least_range = kHarmlessRange},
    {.name = "recompute", .help = "computes them again"},
    {.name = "clamp",
     .help = "moves them into the calibrated range",
     .replaced = "clamped",
     .least_range = 1,
     .needs_range = true},
});

constexpr const MethodInfo& info_of(Method method) {
  return kMethodTable.at(static_cast<std::size_t>(method));
}
constexpr const MethodStages& stages_of(Method method) { return info_of(method).stages; }
constexpr const UncorrectableInfo& info_of(Uncorrectable action) {
  return kUncorrectableTable.at(static_cast<std::size_t>(action));
}

// The values that any of those actions has replaced.
constexpr Count replaced_in(const Tally& tally) {
  Count total = 0;
  for (const Counter& counter : kCounters) {
    if (std::ranges::count(kUncorrectableTable, counter.name, &UncorrectableInfo::replaced) > 0)
      total += tally.*counter.member;
  }
  return total;
}

// Whether the setting `stages` can switch one of the two off.
constexpr bool has_two_stages(Method method) {
  return stages_of(method).range_test && stages_of(method).checksums;
}

// Whether it has a number for the tuner to choose.
constexpr bool is_tunable(Method method) {
  return stages_of(method).thresholds || stages_of(method).tiles || stages_of(method).range_test;
}

inline constexpr auto kMethods = [] {
  std::array<Method, kMethodTable.size()> all{};
  for (std::size_t row = 0; row < all.size(); ++row) all.at(row) = static_cast<Method>(row);
  return all;
}();

// As in methods_where(&MethodInfo::is_in_paper).
inline std::vector<Method> methods_where(bool MethodInfo::* property) {
  std::vector<Method> found(kMethods.begin(), kMethods.end());
  std::erase_if(found, [&](Method method) { return !(info_of(method).*property); });
  return found;
}

inline const std::vector<Method> kPaperMethods = methods_where(&MethodInfo::is_in_paper);

}  // namespace abft
