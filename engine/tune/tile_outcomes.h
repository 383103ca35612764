#pragma once

#include <span>

#include "engine/tune/error_sampler.h"
#include "engine/tune/space.h"
#include "kernels/common/layer_job.h"

// Finds what checksums would make of a GEMM's errors, at every T1 and T2 of the tuner's menu at once.
//
// A tile is searched where both its own deviation and the GEMM's exceed T1. So each tile goes into the bucket
// that counts the T1s which it fails. At the i-th T1, buckets up to i pass untouched and the others are
// searched.
namespace abft {

// What is left after a repair.
struct Residue {
  double squares = 0;  // Of the errors that stay, in σ².
  double zeroed = 0;   // These two count elements.
  double recomputed = 0;
};

struct Bucket {
  double untouched_squares = 0;  // If its tiles pass.
  Tally work;                    // This and the next are if they are searched.
  std::array<Residue, menu::kT2.size()> repaired;

  bool has_tiles() const { return work.lines_located > 0; }
};

struct RepairModel {
  Protection protection;
  std::vector<double> t1;  // The menu's, raised to their floors, in σ.
  std::vector<double> t1_of_tiles;
  std::vector<double> t2;
  bool faults_are_transient = true;
  double attempts = 1;  // Recomputations for each suspect, as those meet faults too.
};

class TileOutcomes {
 public:
  TileOutcomes(RepairModel model, const GemmShape& shape);

  // Reorders the GEMM's errors. The buckets hold until the next call.
  std::span<const Bucket> sort_into_buckets(FaultyGemm& gemm, const Tiling& tiling);

 private:
  struct Deviations {
    double row;
    double column;
  };

  void add_tile(std::span<const PlacedError> errors, const Tile& tile, std::ptrdiff_t failed_by_gemm);
  void add_repair(std::span<const PlacedError> errors, double t2, Residue& residue) const;
  void add_weighted_repair(std::span<const PlacedError> errors, const Tile& tile, double t2,
                           Residue& residue) const;
  void add_guided_search(std::span<const PlacedError> errors, const Tile& tile, double t2,
                         Residue& residue) const;

  RepairModel model_;
  int k_;
  std::vector<Bucket> buckets_;

  // Of the tile in hand, with an entry for each error.
  std::vector<Deviations> of_errors_;
  std::vector<Deviations> of_lines_;  // The same, but 0 for a line that an earlier error lies on.

  // All 0 between tiles.
  std::vector<double> row_sums_;
  std::vector<double> column_sums_;
};

}  // namespace abft
