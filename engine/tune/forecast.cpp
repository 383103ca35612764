#include "engine/tune/forecast.h"

#include <algorithm>

#include "engine/hardware/hardware_cost.h"
#include "engine/tune/cancellation.h"
#include "engine/tune/distortion.h"
#include "engine/tune/open_choices.h"
#include "engine/tune/probe.h"
#include "engine/tune/stretch_sums.h"
#include "engine/tune/tile_outcomes.h"
#include "engine/tune/vote.h"
#include "kernels/common/guard.h"

namespace abft {
namespace {

constexpr double kErrorsWanted = 60'000;  // In all of a layer's draws together.
constexpr double kMostGemms = 4096;
constexpr double kHuge = 1e6;  // In σ. Beyond it, size only has to keep errors from cancelling.

// One page of the menu: a range, and every choice of checksums behind it.
class PageForecast {
 public:
  PageForecast(const Layer& layer, const LayerProbe& probe, const LayerSettings& settings, int range_step,
               const Hardware& hardware, double whole_cost)
      : layer_(layer),
        probe_(probe),
        settings_(settings),
        shape_(layer.shape),
        range_step_(range_step),
        hardware_(hardware),
        whole_cost_(whole_cost) {
    settings_.stages = Stages::both;
    const auto in_force = [&](double threshold) {
      settings_.t1 = settings_.t2 = {threshold, true};
      return protection_for(effective(settings_, shape_), probe.calibration);
    };
    for (const double t1 : menu::kT1) {
      repair_.t1.push_back(in_force(t1).gemm_threshold / sigma());
      repair_.t1_of_tiles.push_back(in_force(t1).tile_threshold / sigma());
    }
    for (const double t2 : menu::kT2) repair_.t2.push_back(in_force(t2).line_threshold / sigma());
    repair_.protection = in_force(0);
    repair_.faults_are_transient = settings.faults.site.is_transient;
    pool_errors();
    // A strip of the columns stands for a GEMM with more errors than there is time for.
    if (mean_ > errors_wanted()) {
      shape_ = GemmShape::plain(shape_.m, shape_.k(), std::ceil(shape_.n() * errors_wanted() / mean_));
      strips_ = static_cast<double>(layer.shape.n()) / shape_.n();
      mean_ /= strips_;
    }
  }

  LayerForecast run() {
    const Protection& protection = repair_.protection;
    const bool sees_errors = protection.checksums && settings_.faults.site.is_seen_by_checksums;
    const double all_weights = add_draws(sees_errors);
    // Only GEMMs with an error were drawn, and those are a share of 1 − exp(−mean).
    const double scale = -std::expm1(-mean_) * layer_.shape.gemms / std::max(all_weights, 1.0);
    const Outlook range = outlook_of_range_test();
    for (Outlook& outlook : forecast_) {
      outlook = {range.detection, range.recovery + scale * outlook.recovery, scale * outlook.escaped,
                 range.zeroed + scale * outlook.zeroed};
    }
    const double always = detection_of({.checksums = protection.checksums, .runs = protection.runs});
    // A vote acts on transient errors. Otherwise they stay, as they do without checksums.
    const Outlook unseen =
        protection.runs > 1 && repair_.faults_are_transient ? outlook_of_vote() : forecast_.back();
    for (Outlook& outlook : std::span(forecast_).first(menu::kUnchecked)) {
      if (!sees_errors) outlook = unseen;
      outlook.detection += always;
    }
    if (sees_errors && probe_.is_head) add_cancellation();
    return std::move(forecast_);
  }

 private:
  double sigma() const { return probe_.sigma(); }
  bool recomputes() const { return repair_.protection.uncorrectable == Uncorrectable::recompute; }
  bool replaces() const { return !recomputes() && repair_.protection.uncorrectable != Uncorrectable::ignore; }
  bool repeats_errors() const { return recomputes() && !repair_.faults_are_transient; }
  double range() const { return menu::kRanges.at(range_step_); }
  // Of the calibrated range. A limit past which values are replaced is as wide as the first column's.
  double share_in_force(double share) const {
    return share * (replaces() || repeats_errors() ? probe_.calibration.first_column_reach : 1);
  }
  double errors_wanted() const {
    // A range test leaves only errors of similar size, and weighted checksums part them by column.
    const MethodStages& stages = stages_of(settings_.method);
    return stages.range_test || stages.weighted ? kErrorsWanted / 6 : kErrorsWanted;
  }

  Tariff tariff_for(const GemmShape& shape) const {
    return {hardware_.minimised, hardware_, shape, effective(settings_, layer_.shape)};
  }

  double detection_of(const Protection& protection) const {
    return tariff_for(layer_.shape)(tally_without_alarms(protection, 1)).detection * layer_.shape.gemms /
           whole_cost_;
  }

  // How often a GEMM meets an error like any one of the probe's.
  double rate_of_each_error() const {
    return expected_flips(layer_.shape,
                          {.ber = settings_.ber, .format = settings_.format, .model = settings_.faults}) /
           std::max(static_cast<double>(probe_.flips), 1.0);
  }

  Outlook outlook_of_vote() const {
    const double elements = static_cast<double>(layer_.shape.m) * layer_.shape.n();
    const Vote vote = vote_on(probe_, rate_of_each_error() / elements, repair_.protection.runs);
    return {.recovery = vote.recomputed * elements * layer_.shape.gemms * cost_of_recomputing_ / whole_cost_,
            .escaped = -std::expm1(-vote.distortion * elements * layer_.shape.gemms)};
  }

  // Splits the probe's errors into those that the range test catches and those that reach the checksums.
  // Errors far below the lowest T2 matter to neither.
  void pool_errors() {
    const double per_error = rate_of_each_error();
    const bool range_acts = range_step_ > 0 && (replaces() || recomputes());
    const double edge = share_in_force(repeats_errors() ? std::max(range(), kHarmlessRange) : range());
    double harm = 0;
    for (const auto& [error, reach] : probe_.errors) {
      const double size = probe_.size_in_sigma(error);
      if (range_acts && reach > edge) {
        caught_ += per_error;
      } else if (size > repair_.t2.front() / 4) {
        pool_.push_back((error < 0 ? -1 : 1) * (size > kHuge ? kHuge * (1 + std::log(size / kHuge)) : size));
        harm += per_error * distortion_of(probe_.change_per_error * pool_.back() * pool_.back());
      }
    }
    mean_ = per_error * static_cast<double>(pool_.size());
    // A recomputation meets as many faults as any element does. Only the guided search checks its result.
    const double elements = static_cast<double>(shape_.m) * shape_.n();
    harm_of_recomputing_ = repair_.protection.guided ? 0 : harm / elements;
    repair_.attempts = 1 + 2 * std::min((mean_ + caught_) / elements, 2.0);
  }

  // The test acts on the errors that it catches, and on the clean values that lie outside its range.
  Outlook outlook_of_range_test() const {
    if (range_step_ == 0) return {};
    const double share = replaces() ? share_in_force(range()) : range();
    const LayerProbe::Outliers& clean =
        probe_.outliers.at(std::ranges::upper_bound(menu::kRanges, share) - menu::kRanges.begin() - 1);
    const double gemms = layer_.shape.gemms;
    Outlook outlook{.detection = detection_of({.range = {.enabled = true}})};
    if (recomputes())
      outlook.recovery =
          gemms * (clean.count + caught_) * repair_.attempts * cost_of_recomputing_ / whole_cost_;
    if (repeats_errors()) outlook.zeroed = distortion_of(gemms * caught_ * probe_.change_per_zero);
    if (repair_.protection.uncorrectable == Uncorrectable::clamp) {
      // A caught value ends up at an edge of the range, and a clean outlier moves only a little.
      constexpr double kOvershoot = 0.15;
      const double edge = share * (probe_.calibration.highest - probe_.calibration.lowest) / 2;
      outlook.zeroed = distortion_of(gemms * probe_.change_per_error *
                                     (caught_ * edge * edge + kOvershoot * kOvershoot * clean.squares) /
                                     std::pow(sigma(), 2));
    } else if (replaces()) {
      outlook.zeroed = distortion_of(
          gemms * (caught_ * probe_.change_per_zero +
                   probe_.change_per_error * clean.squares / std::pow(probe_.calibration.sigma, 2)));
    }
    return outlook;
  }

  void add_cancellation() {
    const std::vector<double> losses =
        loss_from_cancellation({pool_, mean_ * strips_, sigma(), layer_.shape.n()}, repair_.t1);
    for (int number = 0; number < menu::kUnchecked; ++number)
      forecast_[number].rare_loss = static_cast<float>(losses[menu::steps_of(number)[0]]);
  }

  // Adds faulty GEMMs, each by its weight, to the outlook of every choice. Returns the sum of the weights.
  double add_draws(bool sees_errors) {
    ErrorSampler sampler(pool_, mean_, shape_, probe_.flips);
    std::vector<FaultyGemm> gemms(
        mean_ > 0 ? static_cast<int>(std::clamp(errors_wanted() / mean_, 4.0, kMostGemms)) : 0);
    double all_weights = 0;
    for (FaultyGemm& gemm : gemms) {
      sampler.draw(gemm);
      all_weights += gemm.weight;
      add_distortion(forecast_.back(), gemm.weight, {gemm.squares});
    }
    for (int step = 0; sees_errors && step < menu::kSteps[2]; ++step) add_block_size(step, gemms);
    return all_weights;
  }

  void add_block_size(int block_step, std::span<FaultyGemm> gemms) {
    settings_.block = menu::kBlocks.at(block_step);
    const Tariff tariff = tariff_for(shape_);
    const Tiling tiling(shape_, effective(settings_, layer_.shape).block);
    TileOutcomes outcomes(repair_, shape_);
    StretchSums sums;
    for (FaultyGemm& gemm : gemms)
      add_gemm(gemm, outcomes.sort_into_buckets(gemm, tiling), tiling, tariff, sums);
    for (int t1 = 0; const ByT2& by_t2 : sums.at_each_t1()) {
      for (int t2 = 0; t2 < menu::kSteps[1]; ++t2)
        forecast_[menu::number_of({t1, t2, block_step})] = by_t2.at(t2);
      ++t1;
    }
  }

  // Goes down from the highest T1. At each step one more bucket joins those that are searched.
  void add_gemm(const FaultyGemm& gemm, std::span<const Bucket> buckets, const Tiling& tiling,
                const Tariff& tariff, StretchSums& sums) const {
    std::array<double, menu::kT1.size()> passed{};
    double squares = 0;
    for (std::size_t step = 0; step < passed.size(); ++step)
      passed.at(step) = squares += buckets[step].untouched_squares;
    const auto tested_at = [&](int t1) -> Count {
      return exceeds(std::abs(gemm.sum), repair_.t1[t1]) && tiling.count() > 1 ? tiling.count() : 0;
    };
    Bucket searched;
    for (int highest = menu::kSteps[0] - 1; highest >= 0;) {
      searched.work.tiles_tested = tested_at(highest);
      int lowest = highest;
      while (lowest > 0 && !buckets[lowest].has_tiles() && tested_at(lowest - 1) == tested_at(highest))
        --lowest;
      add_outlooks(sums.of(lowest, highest), gemm.weight, tariff, searched, buckets[highest + 1],
                   passed.at(highest));
      highest = lowest - 1;
    }
  }

  // At each T2, once `more` tiles have joined those that are searched.
  void add_outlooks(ByT2& by_t2, double weight, const Tariff& tariff, Bucket& searched, const Bucket& more,
                    double passed_squares) const {
    searched.work += more.work;
    const double recovery = tariff(searched.work).recovery * strips_ / whole_cost_;
    const double of_recomputing = strips_ * cost_of_recomputing_ / whole_cost_;
    for (std::size_t t2 = 0; t2 < by_t2.size(); ++t2) {
      Residue& residue = searched.repaired.at(t2);
      residue.squares += more.repaired.at(t2).squares;
      residue.zeroed += more.repaired.at(t2).zeroed;
      residue.recomputed += more.repaired.at(t2).recomputed;
      Outlook& outlook = by_t2.at(t2);
      outlook.recovery += weight * (recovery + residue.recomputed * of_recomputing);
      outlook.escaped += weight * residue.recomputed * strips_ * harm_of_recomputing_;
      add_distortion(outlook, weight, {passed_squares + residue.squares, residue.zeroed});
    }
  }

  // Changes of the logits add up, and then saturate, since a sample can be lost only once. Each cause keeps
  // its share.
  void add_distortion(Outlook& outlook, double weight, const Residue& residue) const {
    const double escaped = strips_ * probe_.change_per_error * residue.squares;
    const double zeroed = strips_ * probe_.change_per_zero * residue.zeroed;
    const double scale = weight * distortion_per_change(escaped + zeroed);
    outlook.escaped += scale * escaped;
    outlook.zeroed += scale * zeroed;
  }

  const Layer& layer_;
  const LayerProbe& probe_;
  LayerSettings settings_;
  GemmShape shape_;  // Of what is drawn, which may be one of `strips_` strips.
  int range_step_;
  const Hardware& hardware_;
  double whole_cost_;
  double cost_of_recomputing_ = tariff_for(shape_)({.recomputed = 1}).recovery;
  RepairModel repair_;
  std::vector<double> pool_;        // The errors that reach the checksums, in σ.
  double mean_ = 0;                 // How many of those a GEMM expects.
  double caught_ = 0;               // How many the range test catches in a GEMM.
  double harm_of_recomputing_ = 0;  // The distortion from one recomputation.
  double strips_ = 1;
  LayerForecast forecast_ =
      LayerForecast(menu::kUnchecked + 1);  // Its last entry is the choice without checksums.
};

// The pages that some layer has use for.
std::span<const menu::Page> pages_for(const Config& config, const PinnedSettings& pins) {
  const auto has_range = [&](const auto& own) {
    return stages_of(config.settings_of(own.first).method).range_test;
  };
  if (pins.frees_methods()) return menu::pages();
  const bool any_range =
      stages_of(config.defaults.method).range_test || std::ranges::any_of(config.layers, has_range);
  return menu::pages().first(any_range ? menu::kRanges.size() : 1);
}

}  // namespace

void rule_out_rare_losses(LayerForecast& forecast, double most) {
  const auto is_safe = [&](const Outlook& outlook) { return outlook.open && outlook.rare_loss <= most; };
  if (std::ranges::none_of(forecast, is_safe)) return;
  for (Outlook& outlook : forecast) outlook.open = is_safe(outlook);
}

LayerForecast forecast_layer(const Layer& layer, const LayerProbe& probe, const Config& config,
                             double whole_cost, const PinnedSettings& pins) {
  const LayerSettings own = config.settings_of(layer.name);
  const OpenChoices open(layer.name, own, probe.calibration.sigma, pins);
  LayerForecast all;
  for (const menu::Page& page : pages_for(config, pins)) {
    LayerSettings settings = own;
    settings.method = page.method.value_or(own.method);
    if (page.uncorrectable) settings.uncorrectable = page.uncorrectable;
    const LayerForecast outlooks =
        open.has_any_on(page)
            ? PageForecast(layer, probe, settings, page.range_step, config.hardware, whole_cost).run()
            : LayerForecast(page.size);
    // Further runs are forecast in the place of checksums.
    all.insert(all.end(), outlooks.begin(), outlooks.begin() + page.size);
    if (stages_of(settings.method).runs == 1 || page.size > 1) all.back() = outlooks.back();
    // The forecast knows nothing of a guided search that is cut short, as one in a huge tile is.
    const int lines = layer.shape.m + layer.shape.n();
    const bool needs_tiles = stages_of(settings.method).guided_search &&
                             !pins.holds(layer.name, Field::block) &&
                             most_search_steps(lines) / kSearchStepsPerLine < lines;
    for (int number = page.first; number <= page.unchecked(); ++number) {
      const Choice choice = menu::choice_of(number);
      const bool is_one_tile = choice.checked && choice.block == 0;
      all[number].open = open.has(number) && (!needs_tiles || !is_one_tile);
    }
  }
  return all;
}

}  // namespace abft
