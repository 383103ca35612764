#include "engine/tune/forecast.h"

#include <algorithm>
#include <random>
#include <utility>

#include "engine/tune/distortion.h"
#include "engine/tune/probe.h"
#include "kernels/common/protect.h"

namespace abft {
namespace {

constexpr double kErrorsWanted = 60'000;
constexpr double kMostFavoured = 64;
constexpr double kMostGemms = 4096;
constexpr double kHuge = 1e6;  // In σ. Beyond it, size only has to keep errors from cancelling.

struct Error {
  int row;
  int column;
  double size;  // In σ.
  Index tile = 0;
};

struct Residue {
  double squares = 0;
  double zeroed = 0;
};

// Of the tiles that fail the same T1s.
struct Bucket {
  double untouched_squares = 0;
  Tally work;
  std::array<Residue, menu::kT2.size()> repaired;
};

class Simulation {
 public:
  Simulation(const Layer& layer, const LayerProbe& probe, const Config& config)
      : layer_(layer), probe_(probe), settings_(config.settings_of(layer.name)), shape_(layer.shape) {
    const double sigma = std::max(probe.calibration.sigma, 1e-30);
    const auto in_force = [&](double threshold) {
      settings_.t1 = settings_.t2 = {threshold, true};
      return protection_for(effective(settings_, shape_), probe.calibration);
    };
    for (const double t1 : menu::kT1) t1_.push_back(in_force(t1).gemm_threshold / sigma);
    for (const double t2 : menu::kT2) t2_.push_back(in_force(t2).line_threshold / sigma);
    zeroes_ = in_force(0).uncorrectable == Uncorrectable::zero;
    for (const float error : probe.errors) {
      const double size = std::isfinite(error) ? std::abs(error) / sigma : 1e40;
      if (size > t2_.front() / 4)
        pool_.push_back((error < 0 ? -1 : 1) * (size > kHuge ? kHuge * (1 + std::log(size / kHuge)) : size));
    }
    mean_ = expected_flips(shape_, {settings_.ber, config.format}) * static_cast<double>(pool_.size()) /
            std::max(static_cast<double>(probe.flips), 1.0);
    // A strip of the columns stands for a GEMM with more errors than there is time for.
    if (mean_ > kErrorsWanted) {
      shape_ = GemmShape::plain(shape_.m, shape_.k(), std::ceil(shape_.n() * kErrorsWanted / mean_));
      strips_ = static_cast<double>(layer.shape.n()) / shape_.n();
      mean_ /= strips_;
    }
    row_sums_.resize(shape_.m);
    column_sums_.resize(shape_.n());
  }

  LayerForecast run(double all_multiply_adds) {
    const int gemms = mean_ > 0 ? static_cast<int>(std::clamp(kErrorsWanted / mean_, 4.0, kMostGemms)) : 0;

    all_operations_ = 2 * all_multiply_adds;
    std::vector<int> blocks;
    for (const int block : menu::kBlocks) {
      settings_.block = block;
      blocks.push_back(effective(settings_, layer_.shape).block);
    }
    for (int gemm = 0; gemm < gemms; ++gemm) {
      draw_errors();
      for (int step = 0; step < std::ssize(blocks); ++step) {
        if (step == 0 || blocks[step] != blocks[step - 1]) sort_into_buckets(Tiling(shape_, blocks[step]));
        add_outcomes(step, Tiling(shape_, blocks[step]));
      }
    }
    const Cost checking =
        cost_of({.checked = static_cast<Count>(layer_.shape.gemms)}, layer_.shape, layer_.fixed_weight, 1);
    // Only GEMMs with an error were drawn.
    const double scale = -std::expm1(-mean_) * layer_.shape.gemms / std::max(all_weights_, 1.0);
    for (Outlook& outlook : forecast_)
      outlook = {0, scale * outlook.recovery, scale * outlook.escaped, scale * outlook.zeroed};
    for (Outlook& outlook : std::span(forecast_).first(menu::kUnchecked)) {
      outlook.detection = checking.detection.total() / all_operations_;
      if (settings_.method == Method::none) outlook = forecast_.back();
    }
    return std::move(forecast_);
  }

 private:
  // GEMMs whose errors cancel are rare but pass T1 whole, so they are drawn more often and weigh less.
  void draw_errors() {
    std::uniform_real_distribution uniform;
    double squares = 0;
    do {
      errors_.resize(
          std::max<Count>(poisson_quantile(mean_, std::lerp(std::exp(-mean_), 1, uniform(random_))), 1));
      gemm_sum_ = squares = 0;
      for (Error& error : errors_) {
        error.size = pool_[below(pool_.size())];
        gemm_sum_ += error.size;
        squares += error.size * error.size;
      }
      weight_ = std::clamp(kMostFavoured * std::abs(gemm_sum_) / std::sqrt(squares), 1.0, kMostFavoured);
    } while (uniform(random_) * weight_ > 1);
    all_weights_ += weight_;
    for (Error& error : errors_) error = {below(shape_.m), below(shape_.n()), error.size};
    add_distortion(forecast_.back(), {squares, 0});
  }

  int below(std::size_t count) {
    return std::uniform_int_distribution(0, static_cast<int>(count) - 1)(random_);
  }

  std::size_t t1s_failed(double sum) const {
    return std::ranges::lower_bound(t1_, std::abs(sum)) - t1_.begin();
  }

  void sort_into_buckets(const Tiling& tiling) {
    for (Error& error : errors_)
      error.tile =
          Index{error.row / tiling.rows.size} * tiling.columns.count + error.column / tiling.columns.size;
    std::ranges::sort(errors_, {}, &Error::tile);
    buckets_.assign(t1_.size() + 1, {});
    for (auto first = errors_.begin(); first != errors_.end();) {
      const auto last =
          std::find_if(first, errors_.end(), [&](const Error& next) { return next.tile != first->tile; });
      add_tile({first, last}, {tiling.rows[first->row / tiling.rows.size],
                               tiling.columns[first->column / tiling.columns.size]});
      first = last;
    }
  }

  void add_tile(std::span<const Error> errors, const Tile& tile) {
    double sum = 0;
    double squares = 0;
    for (const Error& error : errors) {
      sum += error.size;
      squares += error.size * error.size;
      row_sums_[error.row] += error.size;
      column_sums_[error.column] += error.size;
    }
    Bucket& bucket = buckets_[std::min(t1s_failed(sum), t1s_failed(gemm_sum_))];
    bucket.untouched_squares += squares;
    charge_location(bucket.work, tile);
    deviations_.clear();
    for (const Error& error : errors)
      deviations_.push_back({std::abs(row_sums_[error.row]), std::abs(column_sums_[error.column])});
    // Taking each sum out as it is read counts a line once, and leaves the sums at zero for the next tile.
    lines_.clear();
    for (const Error& error : errors) {
      lines_.push_back({std::abs(std::exchange(row_sums_[error.row], 0)),
                        std::abs(std::exchange(column_sums_[error.column], 0))});
    }
    for (std::size_t step = 0; step < t2_.size() && &bucket != buckets_.data(); ++step)
      add_repair(errors, t2_[step], bucket.repaired.at(step));
  }

  void add_repair(std::span<const Error> errors, double t2, Residue& residue) const {
    const auto rows = std::ranges::count_if(lines_, [&](const Pair& line) { return line.row > t2; });
    const auto columns = std::ranges::count_if(lines_, [&](const Pair& line) { return line.column > t2; });
    const bool uncorrectable = rows > 1 && columns > 1;
    if (uncorrectable && zeroes_) residue.zeroed += static_cast<double>(rows * columns);
    for (std::size_t index = 0; index < errors.size(); ++index) {
      const bool in_row = deviations_[index].row > t2;
      const bool in_column = deviations_[index].column > t2;
      if (in_row && in_column && (zeroes_ || !uncorrectable)) continue;
      // An error on the line that a suspect is rebuilt from goes into the suspect as well.
      const bool copied = rows == 1 ? in_column : columns == 1 && in_row;
      residue.squares += (copied ? 2 : 1) * errors[index].size * errors[index].size;
    }
  }

  void add_outcomes(int block_step, const Tiling& tiling) {
    std::array<double, menu::kT1.size()> passed{};
    double squares = 0;
    for (std::size_t step = 0; step < passed.size(); ++step)
      passed.at(step) = squares += buckets_[step].untouched_squares;
    Bucket searched;
    for (int t1 = menu::kSteps[0] - 1; t1 >= 0; --t1) {
      searched.work += buckets_[t1 + 1].work;
      searched.work.tiles_tested = std::abs(gemm_sum_) > t1_[t1] && tiling.count() > 1 ? tiling.count() : 0;
      const double recovery =
          cost_of(searched.work, shape_, true, 1).recovery.total() * strips_ / all_operations_;
      for (int t2 = 0; t2 < menu::kSteps[1]; ++t2) {
        Residue& residue = searched.repaired.at(t2);
        residue.squares += buckets_[t1 + 1].repaired.at(t2).squares;
        residue.zeroed += buckets_[t1 + 1].repaired.at(t2).zeroed;
        Outlook& outlook = forecast_[menu::number_of({t1, t2, block_step})];
        outlook.recovery += weight_ * recovery;
        add_distortion(outlook, {passed.at(t1) + residue.squares, residue.zeroed});
      }
    }
  }

  void add_distortion(Outlook& outlook, const Residue& residue) const {
    const double escaped = strips_ * probe_.change_per_error * residue.squares;
    const double zeroed = strips_ * probe_.change_per_zero * residue.zeroed;
    if (escaped + zeroed == 0) return;
    const double scale = weight_ * distortion_of(escaped + zeroed) / (escaped + zeroed);
    outlook.escaped += scale * escaped;
    outlook.zeroed += scale * zeroed;
  }

  struct Pair {
    double row;
    double column;
  };

  const Layer& layer_;
  const LayerProbe& probe_;
  LayerSettings settings_;
  GemmShape shape_;
  std::vector<double> t1_;  // These and the pool are in σ.
  std::vector<double> t2_;
  std::vector<double> pool_;
  bool zeroes_ = false;
  double mean_ = 0;  // Errors in a GEMM.
  double strips_ = 1;
  double all_weights_ = 0;
  double all_operations_ = 0;
  std::mt19937_64 random_{probe_.flips};
  LayerForecast forecast_ = LayerForecast(menu::kUnchecked + 1);

  // Of the GEMM in hand.
  std::vector<Error> errors_;
  double gemm_sum_ = 0;
  double weight_ = 0;
  std::vector<Bucket> buckets_;  // By the number of T1s failed.
  std::vector<double> row_sums_;
  std::vector<double> column_sums_;
  std::vector<Pair> deviations_;  // Of each error's lines.
  std::vector<Pair> lines_;
};

}  // namespace

LayerForecast forecast_layer(const Layer& layer, const LayerProbe& probe, const Config& config,
                             double all_multiply_adds) {
  return Simulation(layer, probe, config).run(all_multiply_adds);
}

}  // namespace abft
