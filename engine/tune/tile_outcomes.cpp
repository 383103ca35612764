#include "engine/tune/tile_outcomes.h"

#include <algorithm>
#include <utility>

#include "kernels/common/guard.h"

namespace abft {
namespace {

std::ptrdiff_t exceeded_among(std::span<const double> thresholds, double sum) {
  return std::ranges::lower_bound(thresholds, std::abs(sum)) - thresholds.begin();
}

}  // namespace

TileOutcomes::TileOutcomes(RepairModel model, const GemmShape& shape)
    : model_(std::move(model)),
      k_(shape.k()),
      buckets_(model_.t1.size() + 1),
      row_sums_(shape.m),
      column_sums_(shape.n()) {}

std::span<const Bucket> TileOutcomes::sort_into_buckets(FaultyGemm& gemm, const Tiling& tiling) {
  std::vector<PlacedError>& errors = gemm.errors;
  for (PlacedError& error : errors)
    error.tile =
        Index{error.row / tiling.rows.size} * tiling.columns.count + error.column / tiling.columns.size;
  std::ranges::sort(errors, {}, &PlacedError::tile);
  for (Bucket& bucket : buckets_) {
    if (bucket.has_tiles()) bucket = {};
  }
  const std::ptrdiff_t failed_by_gemm = exceeded_among(model_.t1, gemm.sum);
  for (auto first = errors.begin(); first != errors.end();) {
    const auto last =
        std::find_if(first, errors.end(), [&](const PlacedError& next) { return next.tile != first->tile; });
    add_tile(
        {first, last},
        {tiling.rows[first->row / tiling.rows.size], tiling.columns[first->column / tiling.columns.size]},
        failed_by_gemm);
    first = last;
  }
  return buckets_;
}

void TileOutcomes::add_tile(std::span<const PlacedError> errors, const Tile& tile,
                            std::ptrdiff_t failed_by_gemm) {
  double sum = 0;
  double squares = 0;
  for (const PlacedError& error : errors) {
    sum += error.size;
    squares += error.size * error.size;
    row_sums_[error.row] += error.size;
    column_sums_[error.column] += error.size;
  }
  const std::ptrdiff_t t1s_failed = std::min(failed_by_gemm, exceeded_among(model_.t1_of_tiles, sum));
  Bucket& bucket = buckets_[t1s_failed];
  bucket.untouched_squares += squares;
  charge_location<OneThread>(bucket.work, model_.protection, tile);
  of_errors_.clear();
  for (const PlacedError& error : errors)
    of_errors_.push_back({std::abs(row_sums_[error.row]), std::abs(column_sums_[error.column])});
  // Taking each sum out as it is read counts a line once, and leaves the sums at zero for the next tile.
  of_lines_.clear();
  for (const PlacedError& error : errors) {
    of_lines_.push_back({std::abs(std::exchange(row_sums_[error.row], 0)),
                         std::abs(std::exchange(column_sums_[error.column], 0))});
  }
  for (std::size_t step = 0; step < model_.t2.size() && t1s_failed > 0; ++step) {
    Residue& residue = bucket.repaired.at(step);
    if (model_.protection.guided) {
      add_guided_search(errors, tile, model_.t2[step], residue);
    } else if (model_.protection.weighted) {
      add_weighted_repair(errors, tile, model_.t2[step], residue);
    } else {
      add_repair(errors, model_.t2[step], residue);
    }
  }
}

// The kernels' own rules say which suspects are rebuilt, and from which line.
void TileOutcomes::add_repair(std::span<const PlacedError> errors, double t2, Residue& residue) const {
  Suspects suspects;
  for (const Deviations& line : of_lines_) {
    suspects.rows += exceeds(line.row, t2) ? 1 : 0;
    suspects.columns += exceeds(line.column, t2) ? 1 : 0;
  }
  const Uncorrectable action = model_.protection.uncorrectable;
  const bool are_left = suspects.are_uncorrectable() && action == Uncorrectable::ignore;
  if (suspects.are_uncorrectable() && !are_left)
    (action == Uncorrectable::recompute ? residue.recomputed : residue.zeroed) +=
        static_cast<double>(suspects.rows) * suspects.columns;
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const bool in_row = exceeds(of_errors_[index].row, t2);
    const bool in_column = exceeds(of_errors_[index].column, t2);
    if (model_.faults_are_transient && in_row && in_column && !are_left) continue;
    // An error on the line that a suspect is rebuilt from goes into the suspect as well.
    const bool is_copied =
        model_.faults_are_transient &&
        (suspects.are_rebuilt_from_columns() ? in_column : suspects.are_rebuilt_from_rows() && in_row);
    residue.squares += (is_copied ? 2 : 1) * errors[index].size * errors[index].size;
  }
}

// An error is rebuilt where the others in its column stay within T2. Otherwise the whole column is lost.
void TileOutcomes::add_weighted_repair(std::span<const PlacedError> errors, const Tile& tile, double t2,
                                       Residue& residue) const {
  const Uncorrectable action = model_.protection.uncorrectable;
  double faulty = 0;
  double rebuilt = 0;
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const double size = std::abs(errors[index].size);
    const double column = of_errors_[index].column;
    const bool is_rebuilt = exceeds(column, t2) && size > column / 2 && std::abs(column - size) <= t2;
    faulty += exceeds(of_lines_[index].column, t2) ? 1 : 0;
    rebuilt += is_rebuilt ? 1 : 0;
    if (!is_rebuilt && (size <= t2 || column <= t2 || action == Uncorrectable::ignore))
      residue.squares += size * size;
  }
  residue.recomputed += faulty * (1 + static_cast<double>(tile.rows.size()) / k_);  // The weighted sums.
  if (action != Uncorrectable::ignore)
    (action == Uncorrectable::recompute ? residue.recomputed : residue.zeroed) +=
        std::max(faulty - rebuilt, 0.0) * tile.rows.size();
}

// The search is too long to follow for each T2, so its steps are estimated. With f errors to find in a tile,
//   steps = f · attempts · min(1 + (f − 1) / 4, lines / 2),
// as each further error makes a wrong guess likelier. Where the steps run out, the smallest errors stay.
void TileOutcomes::add_guided_search(std::span<const PlacedError> errors, const Tile& tile, double t2,
                                     Residue& residue) const {
  constexpr double kWrongGuessesPerError = 0.25;
  double found = 0;
  double found_squares = 0;
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const double size = std::abs(errors[index].size);
    const bool suspect = std::max(of_errors_[index].row, of_errors_[index].column) > t2 && size > t2 / 2;
    found += suspect ? 1 : 0;
    (suspect && model_.faults_are_transient ? found_squares : residue.squares) += size * size;
  }
  if (found == 0) return;
  const double lines = tile.rows.size() + tile.columns.size();
  const double needed =
      found * model_.attempts * std::min(1 + kWrongGuessesPerError * (found - 1), lines / 2);
  const double steps = model_.faults_are_transient ? std::min(needed, kSearchStepsPerLine * lines)
                                                   : kSearchStepsPerLine * lines;
  residue.recomputed += steps * (1 + lines / k_);  // A step also sums two lines.
  residue.squares += found_squares * std::pow(std::max(1 - steps / needed, 0.0), 2);
}

}  // namespace abft
