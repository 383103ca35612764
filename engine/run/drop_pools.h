#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/measures/losses.h"
#include "kernels/common/host_device.h"

// Holds what a search for the tolerable BER has measured, and pools it into points of the curve.
//
// Small errors change mostly those answers that were close calls without faults. So the samples come in two
// groups, and each gets as many runs as its share of the noise calls for.
namespace abft {

enum class Closeness : std::uint8_t { close, clear };

inline constexpr std::array kGroups{Closeness::close, Closeness::clear};

// One group among some successive samples. Each round meets other faults.
struct Portion {
  Index first_sample = 0;
  Index samples = 0;  // Of both groups.
  Closeness closeness = Closeness::close;
  int round = 0;

  bool operator==(const Portion&) const = default;
};

struct PortionResult {
  std::vector<double> losses;  // One for each sample of the group, in the same order in every round.
  Estimate overhead;
  double share_sampled = 1;  // With rare faults, only this share of the inferences can differ at all.
};

// BERs are given by their natural logarithms, and called places.
struct Cell {
  double place = 0;
  Portion portion;
  PortionResult found;
  Losses losses;
};

// The cells around one place, at most one of each portion, as one point at their mean.
struct Pool {
  double aim = 0;
  double place = 0;
  Estimate drop = Estimate::without_interval(NAN);
  Estimate overhead;
  Index samples = 0;  // That ran at least once.
  Index runs = 0;
  std::optional<Portion> next;  // What would narrow its interval most for its cost.
};

class DropPools {
 public:
  static constexpr Index kUsualBlock = 64;

  // With graded losses, what one more sample could add is taken to be the largest loss so far.
  explicit DropPools(Index samples, Index smallest_block = kUsualBlock, bool has_graded_losses = false);

  Portion first_portion(Closeness closeness) const { return {0, edges_[1], closeness}; }
  const Cell& add(double place, const Portion& portion, PortionResult found);
  const std::vector<Cell>& cells() const { return cells_; }

  // Samples run again only where that may bring the interval's reach under `wanted_reach`.
  Pool pool_at(double aim, double width, double wanted_reach) const;

 private:
  struct Group {
    Losses losses;
    Index sorted = 0;  // The samples of both groups in its blocks.
    Index runs = 0;
    std::optional<Portion> missing;
  };

  const Cell* nearest(const Portion& portion, double aim, double width) const;
  Group gather(Closeness closeness, double width, Pool& pool) const;

  bool has_graded_losses_;
  std::vector<Index> edges_;  // Of blocks of samples, which grow.
  std::vector<Cell> cells_;
};

Estimate between(const Estimate& from, const Estimate& to, double share);

}  // namespace abft
