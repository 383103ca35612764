#include "engine/tune/forecast.h"

#include <algorithm>
#include <random>
#include <utility>

#include "engine/tune/distortion.h"
#include "engine/tune/probe.h"
#include "kernels/common/guard.h"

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
  double recomputed = 0;
};

// Of the tiles that fail the same T1s.
struct Bucket {
  double untouched_squares = 0;
  Tally work;
  std::array<Residue, menu::kT2.size()> repaired;

  bool has_tiles() const { return work.lines_located > 0; }
};

// One page of the menu: a range, and every choice of checksums behind it.
class Simulation {
 public:
  Simulation(const Layer& layer, const LayerProbe& probe, const LayerSettings& settings, int page)
      : layer_(layer), probe_(probe), settings_(settings), shape_(layer.shape), page_(page) {
    settings_.stages = Stages::both;
    const double sigma = std::max(probe.calibration.sigma, 1e-30);
    const auto in_force = [&](double threshold) {
      settings_.t1 = settings_.t2 = {threshold, true};
      return protection_for(effective(settings_, shape_), probe.calibration);
    };
    for (const double t1 : menu::kT1) t1_.push_back(in_force(t1).gemm_threshold / sigma);
    for (const double t2 : menu::kT2) t2_.push_back(in_force(t2).line_threshold / sigma);
    protection_ = in_force(0);
    stored_ = is_stored(settings.faults.site);
    const double per_error =
        expected_flips(shape_, {.ber = settings.ber, .format = settings.format, .model = settings.faults}) /
        std::max(static_cast<double>(probe.flips), 1.0);
    const bool range_acts =
        page > 0 && (acts_by(Uncorrectable::zero) || (acts_by(Uncorrectable::recompute) && !stored_));
    for (const auto& [error, reach] : probe.errors) {
      const double size = std::isfinite(error) ? std::abs(error) / sigma : 1e40;
      if (range_acts && reach > menu::kRanges.at(page)) {
        caught_ += per_error;
      } else if (size > t2_.front() / 4) {
        pool_.push_back((error < 0 ? -1 : 1) * (size > kHuge ? kHuge * (1 + std::log(size / kHuge)) : size));
        harm_of_recomputing_ +=
            per_error * distortion_of(probe.change_per_error * pool_.back() * pool_.back());
      }
    }
    mean_ = per_error * static_cast<double>(pool_.size());
    const double elements = static_cast<double>(shape_.m) * shape_.n();
    harm_of_recomputing_ = protection_.guided ? 0 : harm_of_recomputing_ / elements;
    attempts_ = 1 + 2 * std::min((mean_ + caught_) / elements, 2.0);
    // A strip of the columns stands for a GEMM with more errors than there is time for.
    if (mean_ > errors_wanted()) {
      shape_ = GemmShape::plain(shape_.m, shape_.k(), std::ceil(shape_.n() * errors_wanted() / mean_));
      strips_ = static_cast<double>(layer.shape.n()) / shape_.n();
      mean_ /= strips_;
    }
    row_sums_.resize(shape_.m);
    column_sums_.resize(shape_.n());
    buckets_.resize(t1_.size() + 1);
  }

  LayerForecast run(double all_multiply_adds) {
    const int gemms = mean_ > 0 ? static_cast<int>(std::clamp(errors_wanted() / mean_, 4.0, kMostGemms)) : 0;
    all_operations_ = 2 * all_multiply_adds;
    std::vector<int> blocks;
    for (const int block : menu::kBlocks) {
      settings_.block = block;
      blocks.push_back(effective(settings_, layer_.shape).block);
    }
    const bool sees_errors = protection_.checksums && settings_.faults.site != FaultSite::inputs;
    for (int gemm = 0; gemm < gemms; ++gemm) {
      draw_errors();
      for (int step = 0; sees_errors && step < std::ssize(blocks); ++step) {
        if (step == 0 || blocks[step] != blocks[step - 1]) sort_into_buckets(Tiling(shape_, blocks[step]));
        add_outcomes(step, Tiling(shape_, blocks[step]));
      }
    }
    // Only GEMMs with an error were drawn.
    const double scale = -std::expm1(-mean_) * layer_.shape.gemms / std::max(all_weights_, 1.0);
    const Outlook range = outlook_of_range_test();
    for (Outlook& outlook : forecast_) {
      outlook = {range.detection, range.recovery + scale * outlook.recovery, scale * outlook.escaped,
                 range.zeroed + scale * outlook.zeroed};
    }
    const double always =
        detection_of({.checked = protection_.checksums ? 1U : 0U, .voted = protection_.vote ? 1U : 0U});
    for (Outlook& outlook : std::span(forecast_).first(menu::kUnchecked)) {
      if (!sees_errors) outlook = protection_.vote && !stored_ ? Outlook() : forecast_.back();
      outlook.detection += always;
    }
    return std::move(forecast_);
  }

 private:
  bool acts_by(Uncorrectable action) const { return protection_.uncorrectable == action; }
  double errors_wanted() const { return uses_range(settings_.method) ? kErrorsWanted / 4 : kErrorsWanted; }

  double detection_of(const Tally& for_each_gemm) const {
    return cost_of(for_each_gemm, layer_.shape, 1).detection.total() * layer_.shape.gemms / all_operations_;
  }

  Outlook outlook_of_range_test() const {
    if (page_ == 0) return {};
    const LayerProbe::Outliers& clean = probe_.outliers.at(page_);
    const double gemms = layer_.shape.gemms;
    Outlook outlook{.detection = detection_of({.range_tested = 1})};
    if (acts_by(Uncorrectable::recompute))
      outlook.recovery = gemms * (clean.count + caught_) * attempts_ * 2 * shape_.k() / all_operations_;
    if (acts_by(Uncorrectable::zero)) {
      outlook.zeroed = distortion_of(
          gemms * (caught_ * probe_.change_per_zero +
                   probe_.change_per_error * clean.squares / std::pow(probe_.calibration.sigma, 2)));
    }
    return outlook;
  }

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
    for (Bucket& bucket : buckets_) {
      if (bucket.has_tiles()) bucket = {};
    }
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
    charge_location<OneThread>(bucket.work, tile);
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
      protection_.guided ? add_search(errors, tile, t2_[step], bucket.repaired.at(step))
                         : add_repair(errors, t2_[step], bucket.repaired.at(step));
  }

  // Each further error in a tile makes a wrong guess likelier, until the steps run out on the smallest ones.
  void add_search(std::span<const Error> errors, const Tile& tile, double t2, Residue& residue) const {
    constexpr double kWrongGuessesPerError = 0.25;
    double found = 0;
    double found_squares = 0;
    for (std::size_t index = 0; index < errors.size(); ++index) {
      const double size = std::abs(errors[index].size);
      const bool suspect = std::max(deviations_[index].row, deviations_[index].column) > t2 && size > t2 / 2;
      found += suspect ? 1 : 0;
      (suspect && !stored_ ? found_squares : residue.squares) += size * size;
    }
    if (found == 0) return;
    const double lines = tile.rows.size() + tile.columns.size();
    const double needed = found * attempts_ * std::min(1 + kWrongGuessesPerError * (found - 1), lines / 2);
    const double steps =
        stored_ ? kSearchStepsPerLine * lines : std::min(needed, kSearchStepsPerLine * lines);
    residue.recomputed += steps * (1 + lines / shape_.k());
    residue.squares += found_squares * std::pow(std::max(1 - steps / needed, 0.0), 2);
  }

  void add_repair(std::span<const Error> errors, double t2, Residue& residue) const {
    const auto rows = std::ranges::count_if(lines_, [&](const Pair& line) { return line.row > t2; });
    const auto columns = std::ranges::count_if(lines_, [&](const Pair& line) { return line.column > t2; });
    const bool uncorrectable = rows > 1 && columns > 1;
    const auto suspects = static_cast<double>(uncorrectable ? rows * columns : 0);
    if (acts_by(Uncorrectable::zero)) residue.zeroed += suspects;
    if (acts_by(Uncorrectable::recompute)) residue.recomputed += suspects;
    for (std::size_t index = 0; index < errors.size(); ++index) {
      const bool in_row = deviations_[index].row > t2;
      const bool in_column = deviations_[index].column > t2;
      if (stored_) {
        residue.squares += errors[index].size * errors[index].size;
        continue;
      }
      if (in_row && in_column && !(uncorrectable && acts_by(Uncorrectable::ignore))) continue;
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
    std::array<Outlook, menu::kT2.size()> outcomes;
    for (int t1 = menu::kSteps[0] - 1; t1 >= 0; --t1) {
      const Bucket& bucket = buckets_[t1 + 1];
      const Count tested = std::abs(gemm_sum_) > t1_[t1] && tiling.count() > 1 ? tiling.count() : 0;
      // Most GEMMs have a few errors, and so the same outcomes at most T1s.
      if (std::exchange(searched.work.tiles_tested, tested) != tested || bucket.has_tiles() ||
          t1 == menu::kSteps[0] - 1)
        outcomes = outcomes_with(searched, bucket, passed.at(t1));
      for (int t2 = 0; t2 < menu::kSteps[1]; ++t2) {
        Outlook& outlook = forecast_[menu::number_of({t1, t2, block_step})];
        outlook.recovery += outcomes[t2].recovery;
        outlook.escaped += outcomes[t2].escaped;
        outlook.zeroed += outcomes[t2].zeroed;
      }
    }
  }

  // At each T2, once `more` tiles have joined those that are searched.
  std::array<Outlook, menu::kT2.size()> outcomes_with(Bucket& searched, const Bucket& more,
                                                      double passed_squares) const {
    searched.work += more.work;
    const double recovery = cost_of(searched.work, shape_, 1).recovery.total() * strips_ / all_operations_;
    std::array<Outlook, menu::kT2.size()> outcomes;
    for (std::size_t t2 = 0; t2 < outcomes.size(); ++t2) {
      Residue& residue = searched.repaired.at(t2);
      residue.squares += more.repaired.at(t2).squares;
      residue.zeroed += more.repaired.at(t2).zeroed;
      residue.recomputed += more.repaired.at(t2).recomputed;
      outcomes.at(t2) = {
          .recovery = weight_ * (recovery + residue.recomputed * strips_ * 2 * shape_.k() / all_operations_),
          .escaped = weight_ * residue.recomputed * strips_ * harm_of_recomputing_};
      add_distortion(outcomes.at(t2), {passed_squares + residue.squares, residue.zeroed});
    }
    return outcomes;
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
  int page_;
  std::vector<double> t1_;  // These and the pool are in σ.
  std::vector<double> t2_;
  std::vector<double> pool_;
  Protection protection_;
  bool stored_ = false;
  double mean_ = 0;                 // Errors in a GEMM that the range test lets through,
  double caught_ = 0;               // and those that it does not.
  double attempts_ = 1;             // Recomputations for each suspect.
  double harm_of_recomputing_ = 0;  // The distortion from one that nothing checks.
  double strips_ = 1;
  double all_weights_ = 0;
  double all_operations_ = 0;
  std::mt19937_64 random_{probe_.flips};
  LayerForecast forecast_ = LayerForecast(menu::kPage);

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
  const LayerSettings settings = config.settings_of(layer.name);
  const auto has_range = [&](const auto& own) { return uses_range(config.settings_of(own.first).method); };
  const bool any_range = uses_range(config.defaults.method) || std::ranges::any_of(config.layers, has_range);
  LayerForecast pages;
  LayerForecast page;
  for (int number = 0; number < (any_range ? menu::kSteps[3] : 1); ++number) {
    if (number == 0 || uses_range(settings.method))
      page = Simulation(layer, probe, settings, number).run(all_multiply_adds);
    if (number == 0 && settings.method == Method::range) {
      for (Outlook& outlook : std::span(page).first(menu::kUnchecked)) outlook.open = false;
    }
    page.back().open = number == 0 || uses_range(settings.method);
    pages.insert(pages.end(), page.begin(), page.end());
  }
  return pages;
}

}  // namespace abft
