#include "engine/run/tolerance_search.h"

#include <map>
#include <tuple>

namespace abft {
namespace {

const double kStride = std::log(3);  // Faults cost time, so the search overshoots by no more than this.
constexpr Index kFewestBlocks = 4;
constexpr double kUsualSlope = 1.5;

// Of the way from the crossing to a point, so that the two share no cell.
constexpr double kPoolWidth = 0.92;

class Search {
 public:
  Search(const DropCurve& curve, double allowed)
      : curve_(curve),
        allowed_(allowed),
        pools_(curve.samples, curve.smallest_block, curve.has_graded_losses),
        highest_(std::log(curve.highest_ber)),
        lowest_(std::min(highest_, std::log(curve.lowest_ber))) {}

  Tolerated run() {
    climb_to_first_losses();
    while (true) {
      fit();
      const std::array sides{pools_towards(-1), pools_towards(1)};
      std::map<double, Pool> known;
      for (const std::vector<Pool>& side : sides) {
        for (const Pool& pool : side) {
          if (pool.samples > 0) known[pool.place] = pool;
        }
      }
      const Tolerance found = tolerance_among(known);
      const std::array is_near{found.ber.low * kTolerancePrecision >= found.ber.value,
                               found.ber.high <= found.ber.value * kTolerancePrecision};
      const Pool* next = nullptr;
      for (const std::size_t side : {0, 1}) {
        const Pool& outer = sides.at(side).back();
        const int way = side == 0 ? -1 : 1;
        const bool has_end = is_decided(outer, way) && (is_near.at(side) || sides.at(side).size() > 1);
        const bool lies_beyond = outer.aim == (way < 0 ? lowest_ : highest_) && is_decided(outer, -way);
        const bool suffices =
            outer.samples >= kFewestBlocks * curve_.smallest_block && (has_end || lies_beyond);
        if (!suffices && outer.next && (!next || outer.runs < next->runs)) next = &outer;
      }
      if (!next) {
        return {found, overhead_among(known, std::log(found.ber.value)),
                std::max(sides[0].front().samples, sides[1].front().samples)};
      }
      measure(next->aim, next->next.value_or(Portion()));
    }
  }

 private:
  const Cell& measure(double place, const Portion& portion) {
    const double ber =
        std::clamp(std::exp(place), std::min(curve_.lowest_ber, curve_.highest_ber), curve_.highest_ber);
    return pools_.add(place, portion, curve_.measure(ber, portion));
  }

  double within_bounds(double place) const { return std::clamp(place, lowest_, highest_); }

  double first_drop_at(double place) {
    double lost = 0;
    for (const Closeness closeness : kGroups)
      lost += measure(place, pools_.first_portion(closeness)).losses.sum;
    return lost / static_cast<double>(pools_.first_portion(Closeness::close).samples);
  }

  void climb_to_first_losses() {
    const double telling = std::max(2 * allowed_, 2.5 / DropPools::kUsualBlock);
    for (crossing_ = within_bounds(std::log(curve_.first_ber));
         first_drop_at(crossing_) < std::min(telling, (1 + allowed_) / 2) && crossing_ < highest_;)
      crossing_ = within_bounds(crossing_ + kStride);
  }

  // Far cells count for little.
  double weight_of(const Cell& cell) const {
    const double farness = 1 + std::pow((cell.place - crossing_) / kStride, 2);
    return cell.losses.count / cell.found.share_sampled / (farness * farness);
  }

  // How one group's losses go with the drop of all.
  struct Response {
    double factor = 1;
    double noise = 0;  // Changes for the better, and as many for the worse.
  };

  std::array<Response, 2> responses() const {
    struct Totals {
      double weight = 0;
      double share = 0;
      double drop = 0;
      double noise = 0;
    };
    std::array<Totals, 2> groups;
    for (const Cell& cell : pools_.cells()) {
      if (cell.losses.count == 0) continue;
      Totals& group = groups.at(static_cast<std::size_t>(cell.portion.closeness));
      const double weight = weight_of(cell);
      group.weight += weight;
      group.share += weight * cell.losses.share;
      group.drop += weight * cell.losses.sum / cell.losses.count;
      group.noise +=
          weight * (cell.losses.squares / cell.found.share_sampled - cell.losses.sum) / cell.losses.count;
    }
    // Until there are many samples, both groups are taken to lose alike.
    const double prior = 1 / allowed_;
    std::array<Response, 2> found;
    double whole = 0;
    for (std::size_t index = 0; index < groups.size(); ++index) {
      const Totals& group = groups.at(index);
      found.at(index) = {(std::max(group.drop, 0.0) + 1) / (group.weight + prior),
                         std::max(group.noise, 0.0) / (group.weight + prior)};
      whole += group.weight > 0 ? group.share / group.weight * found.at(index).factor : 0;
    }
    for (Response& response : found) response.factor /= whole;
    return found;
  }

  // Fits drop = allowed × (BER / crossing)^slope, near the last crossing.
  void fit() {
    constexpr int kSteps = 24;
    const std::array<Response, 2> groups = responses();
    std::tuple best{INFINITY * 1.0, crossing_, kUsualSlope};
    for (const double slope : {0.7, 1.0, 1.4, 2.0, 2.8, 4.0}) {
      for (int step = -kSteps; step <= kSteps; ++step) {
        const double crossing = within_bounds(crossing_ + kStride * step / kSteps);
        best = std::min(best, {misfit(crossing, slope, groups) + std::pow(std::log(slope / kUsualSlope), 2),
                               crossing, slope});
      }
    }
    crossing_ = std::get<1>(best);
    // A flat curve needs all the distance that is allowed. On a steep one, nearer points interpolate better.
    reach_ = std::log(std::get<2>(best) < kUsualSlope ? kTolerancePrecision : 0.93 * kTolerancePrecision);
  }

  // By Poisson's likelihood, with the noise on top of the counts.
  double misfit(double crossing, double slope, const std::array<Response, 2>& groups) const {
    double sum = 0;
    for (const Cell& cell : pools_.cells()) {
      if (cell.losses.count == 0) continue;
      const Response& group = groups.at(static_cast<std::size_t>(cell.portion.closeness));
      const double expected = group.factor * allowed_;
      const double noise = group.noise + expected / 2;
      const double mean = std::min(expected * std::exp(slope * (cell.place - crossing)), 1.0) + noise;
      const double seen = std::max(cell.losses.sum / cell.losses.count + noise, 0.0);
      sum += weight_of(cell) * (mean - seen * std::log(mean));
    }
    return sum;
  }

  bool is_decided(const Pool& pool, int way) const {
    return way < 0 ? pool.drop.high <= allowed_ : pool.drop.low > allowed_;
  }

  // Where the samples run out before a point is decided, the next lies further out.
  std::vector<Pool> pools_towards(int way) const {
    std::vector<Pool> pools;
    for (double aim = crossing_ + way * reach_;; aim += way * 2 * reach_) {
      const Pool& pool = pools.emplace_back(
          pools_.pool_at(within_bounds(aim), kPoolWidth * reach_, pools.empty() ? allowed_ / 2 : 0));
      if (pool.next || is_decided(pool, way) || pool.aim != aim) return pools;
    }
  }

  Tolerance tolerance_among(const std::map<double, Pool>& pools) const {
    std::map<double, Estimate> drops;
    for (const auto& [place, pool] : pools) drops[std::exp(place)] = pool.drop;
    return drops.empty() ? Tolerance() : tolerance_of(drops, allowed_);
  }

  static Estimate overhead_among(const std::map<double, Pool>& pools, double place) {
    const auto above = pools.lower_bound(std::min(place, pools.rbegin()->first));
    if (above == pools.begin() || place >= above->first) return above->second.overhead;
    const auto below = std::prev(above);
    return between(below->second.overhead, above->second.overhead,
                   (place - below->first) / (above->first - below->first));
  }

  const DropCurve& curve_;
  double allowed_;
  DropPools pools_;
  double highest_;
  double lowest_;
  double crossing_ = 0;
  double reach_ = 0;  // From there to the two points.
};

}  // namespace

Tolerated search_tolerance(const DropCurve& curve, double allowed_drop) {
  return Search(curve, allowed_drop).run();
}

}  // namespace abft
