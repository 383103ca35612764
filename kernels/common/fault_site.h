#pragma once

#include <array>
#include <compare>
#include <cstdint>

#include "kernels/common/named.h"

// The places where faults can strike. A site declares what is true of it, and all other code asks for those
// properties and never for a site's name. Each is false unless declared, so a new site gets no shortcut by
// accident.
namespace abft {

struct FaultSite {
  // What is changed: an element of Y, a weight in memory, or an activation before the GEMM reads it.
  enum class Target : std::uint8_t { result, stored_weight, operand };

  Target target = Target::result;
  bool hits_products = false;
  bool hits_sums = false;
  bool hits_every_step = false;  // Of an element's K. Otherwise only the finished sum is hit.

  bool is_transient = false;  // Computing a value again meets new faults, and not the same ones.
  bool is_seen_by_checksums = false;

  // Shortcuts. The first patches an element with a single faulty operation in bulk, and the second gives a
  // sample that draws no fault its clean result.
  bool allows_lone_patches = false;
  bool allows_skipping_samples = false;

  auto operator<=>(const FaultSite&) const = default;
};

constexpr FaultSite in_arithmetic(bool products, bool sums, bool every_step) {
  return {.hits_products = products,
          .hits_sums = sums,
          .hits_every_step = every_step,
          .is_transient = true,
          .is_seen_by_checksums = true,
          .allows_lone_patches = every_step,
          .allows_skipping_samples = true};
}

// The first is the default.
inline constexpr auto kFaultSites = std::to_array<Named<FaultSite>>({
    {"operations", in_arithmetic(true, true, true), "is every product and running sum"},
    {"products", in_arithmetic(true, false, true), "is the products alone"},
    {"sums", in_arithmetic(false, true, true), "is the running sums alone"},
    {"outputs", in_arithmetic(false, true, false), "is each finished output"},
    {"weights",
     {.target = FaultSite::Target::stored_weight,
      .is_seen_by_checksums = true,
      .allows_skipping_samples = true},
     "is the stored weights"},
    {"inputs",
     {.target = FaultSite::Target::operand, .allows_skipping_samples = true},
     "is the input activations, whose faults no checksum can see"},
});

constexpr FaultSite site_named(std::string_view name) { return value_named(kFaultSites, name); }

}  // namespace abft
