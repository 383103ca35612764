#include "engine/run/exploration.h"

#include <algorithm>

namespace abft {
namespace {

// How many times more samples than the curves these get: the config, and all methods at its BER.
constexpr Index kLeadOfCurrent = 32;
constexpr Index kLeadAtOwnBer = 4;

constexpr Index kSamplesOfVulnerability = 256;
constexpr double kSlowCalibration = 1e10;  // In multiply-adds.
constexpr double kFailedDrop = 0.1;

// With more flips than this for each multiply-add, drawing them takes many times as long as the GEMMs.
constexpr double kMostFlipsPerMultiplyAdd = 0.05;

class Explorer {
 public:
  Explorer(Evaluator& evaluator, const Config& config, const Exploration& wanted, const Monitor& monitor,
           const std::function<void(const Snapshot&)>& publish)
      : evaluator_(evaluator),
        model_(evaluator.subject().info()),
        config_(config),
        wanted_(wanted),
        monitor_(monitor),
        publish_(publish),
        own_ber_(config.highest_ber(model_.layer_names())),
        snapshot_{.over = wanted.over, .total_samples = evaluator.selection().samples.value_or(0)} {}

  void run() {
    const Index total = snapshot_.total_samples;
    const Index for_all_threads = Index{model_.batch} * evaluator_.threads();
    lay_out_curves();
    advance_current(0);
    advance(0, any_point);
    publish_(snapshot_);
    if (!evaluator_.is_calibrated_for(current()) &&
        model_.multiply_adds() * Calibrator::kSamples > kSlowCalibration && model_.device == Device::cpu)
      take_a_first_look();

    const Index curves = std::ssize(wanted_.plotted) + 1;
    const auto is_at_own_ber = [&](const Curve& curve, const CurvePoint& point) {
      return is_own_ber(curve, point);
    };
    for (Index round = model_.batch; snapshot_.progress() < 1;
         round += divide_up(round, curves * for_all_threads) * for_all_threads) {
      const bool is_first = round == model_.batch;
      const auto current_samples = [&] { return snapshot_.is_rough ? 0 : snapshot_.current.samples; };
      while (current_samples() < std::min(total, (is_first ? kLeadAtOwnBer : kLeadOfCurrent) * round) &&
             !snapshot_.current.met_margin) {
        advance_current(std::max(2 * current_samples(), for_all_threads));
        publish_(snapshot_);
      }
      advance(is_first ? round : kLeadAtOwnBer * round, is_at_own_ber);
      // Later rounds are one run, as methods share their work at each BER.
      for (const Curve& one : is_first ? std::span(snapshot_.curves) : std::span<Curve>())
        advance(round, [&](const Curve& curve, const CurvePoint& /*point*/) { return &curve == &one; });
      advance(round, any_point);
    }
  }

 private:
  using Filter = std::function<bool(const Curve&, const CurvePoint&)>;

  static bool any_point(const Curve& /*curve*/, const CurvePoint& /*point*/) { return true; }
  Request current() const { return {config_, true}; }

  bool is_own_ber(const Curve& curve, const CurvePoint& point) const {
    return wanted_.over == Over::ber && &curve != &snapshot_.vulnerability && point.x == own_ber_;
  }

  bool is_plotted(const Curve& curve) const {
    return &curve == snapshot_.curves.data() || (curve.method && wanted_.plotted.contains(*curve.method));
  }

  void lay_out_curves() {
    const Over over = wanted_.over;
    const bool by_method = over < Over::thresholds;
    const std::optional<Method> own = by_method ? config_.common_method(model_.layer_names()) : std::nullopt;
    snapshot_.curves.push_back({own, {}, config_.has_layer_protection()});
    for (const Method method : kMethods) {
      if (by_method && method != own && (over == Over::ber || wanted_.plotted.contains(method)))
        snapshot_.curves.push_back({method, {}});
    }
    const std::vector<CurvePoint> grid =
        over == Over::bit ? std::vector<CurvePoint>() : grid_for(over, config_, model_);
    if (!grid.empty()) last_of_grid_ = std::max(grid.back().x, own_ber_);
    for (Curve& curve : snapshot_.curves) {
      if (is_plotted(curve)) curve.points = grid;
      const auto place = std::ranges::lower_bound(curve.points, own_ber_, {}, &CurvePoint::x);
      if (over == Over::ber && (place == curve.points.end() || place->x != own_ber_))
        curve.points.insert(place, {own_ber_});
    }
    if (wanted_.with_vulnerability) snapshot_.vulnerability.points = grid_for(Over::layer, config_, model_);
  }

  Request request_for(const Curve& curve, const CurvePoint& point) const {
    if (&curve == &snapshot_.vulnerability)
      return {config_at(point, Over::layer, config_.without_layer_protection().with_method(Method::none),
                        model_)};
    const Config own = curve.method ? config_.for_curve_of(*curve.method, model_.layer_names()) : config_;
    return {config_at(point, wanted_.over, own, model_)};
  }

  // Snapshots show how far the rounds have come, so only calibration reports progress of its own.
  std::vector<Result> measure(std::span<const Request> requests, Index samples) {
    if (samples > 0) evaluator_.calibrate_for(requests, monitor_);
    return evaluator_.advance(requests, samples, {monitor_.stop});
  }

  void advance_current(Index samples) {
    snapshot_.current = measure(std::vector{current()}, samples).front();
    snapshot_.is_rough = false;
  }

  // One calibration pass then serves the curves too.
  void take_a_first_look() {
    snapshot_.current = evaluator_.rough().evaluate(config_, {monitor_.stop});
    snapshot_.is_rough = true;
    publish_(snapshot_);
    std::vector requests{current()};
    for (const Curve& curve : wanted_.over == Over::bit ? std::span<Curve>() : std::span(snapshot_.curves)) {
      for (const CurvePoint& point : curve.points) requests.push_back(request_for(curve, point));
    }
    evaluator_.calibrate_for(requests, monitor_);
  }

  void advance_bits(Index samples) {
    std::vector<CurvePoint>& points = snapshot_.curves.front().points = {};
    for (const Vulnerability::Cell& cell : evaluator_.vulnerability(config_, samples, monitor_)) {
      points.push_back({.x = static_cast<double>(cell.layer),
                        .y = static_cast<double>(cell.bit),
                        .samples = cell.samples,
                        .measures = {&evaluator_.subject().task->info()},
                        .met_margin = cell.met_margin});
      points.back().measures[Role::sdc_rate] = cell.sdc_rate;
    }
    if (samples > 0) publish_(snapshot_);
  }

  // Brings the chosen points to at least so many samples. With 0, it only looks up what is known.
  void advance(Index samples, const Filter& is_chosen) {
    samples = std::min(samples, snapshot_.total_samples);
    if (wanted_.over == Over::bit && is_chosen(snapshot_.curves.front(), {})) advance_bits(samples);
    std::vector<std::pair<const Curve*, CurvePoint*>> behind;
    std::vector<Request> requests;
    const auto gather = [&](Curve& curve) {
      for (CurvePoint& point : curve.points) {
        if (point.met_margin || point.samples >= std::max<Index>(samples, 1) || !is_chosen(curve, point))
          continue;
        behind.emplace_back(&curve, &point);
        requests.push_back(request_for(curve, point));
      }
    };
    if (wanted_.over != Over::bit) std::ranges::for_each(snapshot_.curves, gather);
    gather(snapshot_.vulnerability);
    if (behind.empty()) return;
    for (std::size_t index = 0; const Result& result : measure(requests, samples)) {
      const auto [curve, point] = behind[index++];
      take(result, *curve, *point);
    }
    for (Curve& curve : snapshot_.curves) extend(curve);
    if (samples > 0) publish_(snapshot_);
  }

  double failed_drop() const { return std::max(kFailedDrop, 2 * wanted_.allowed_drop); }

  void take(const Result& result, const Curve& curve, CurvePoint& point) const {
    point = CurvePoint::of(result, point.x, point.y);
    if (is_own_ber(curve, point)) point.first_predictions = result.first_predictions;
    // Beyond the grid samples are dear, and only have to show that the method has failed.
    if (&curve == &snapshot_.vulnerability
            ? point.samples >= evaluator_.subject().task->samples_worth(kSamplesOfVulnerability, 2)
            : wanted_.over == Over::ber && point.x > last_of_grid_ &&
                  point.measures[Role::drop].low > failed_drop())
      point.met_margin = true;
  }

  // Adds higher BERs to a curve whose method has not failed yet.
  void extend(Curve& curve) {
    if (wanted_.over != Over::ber || !is_plotted(curve)) return;
    const double highest =
        std::min(highest_possible_ber(config_, model_),
                 kMostFlipsPerMultiplyAdd * model_.multiply_adds() / flips_per_ber(config_, model_));
    while (curve.points.back().samples > 0 && curve.points.back().x > 0) {
      const CurvePoint& last = curve.points.back();
      const double next = half_decade(static_cast<int>(std::floor(2 * std::log10(last.x) + 0.05)) + 1);
      const double can_be_lost = last.measures[Role::clean_quality].value / 2;
      if (next > highest || last.measures[Role::drop].value >= std::min(failed_drop(), can_be_lost)) return;
      CurvePoint& added = curve.points.emplace_back(next);
      take(measure(std::vector{request_for(curve, added)}, 0).front(), curve, added);
    }
  }

  Evaluator& evaluator_;
  const ModelInfo& model_;
  const Config& config_;
  const Exploration& wanted_;
  const Monitor& monitor_;
  const std::function<void(const Snapshot&)>& publish_;
  double own_ber_;
  double last_of_grid_ = 0;
  Snapshot snapshot_;
};

}  // namespace

void explore(Evaluator& evaluator, const Config& config, const Exploration& wanted, const Monitor& monitor,
             const std::function<void(const Snapshot&)>& publish) {
  Explorer(evaluator, config, wanted, monitor, publish).run();
}

}  // namespace abft
