#include "engine/run/tolerance_search.h"

#include "engine/common/error.h"
#include "engine/run/curves.h"

namespace abft {
namespace {

// BERs are given by their natural logarithms, and called places.
const double kStride = std::log(3);  // Faults cost time, so the search overshoots by no more than this.
constexpr Index kSmallestBlock = 64;
constexpr double kBlockGrowth = 0.4;  // Of the samples before it.
constexpr Index kFewestSamples = 256;
constexpr double kUsualSlope = 1.5;
constexpr double kPoolWidth =
    0.92;  // Of the way from the crossing to a point, so that the two share no block.

// A point is looked at after each block, so its interval has to be wider to hold 95% of the time.
constexpr double kWidening = 1.05;

std::vector<Index> block_edges(Index samples) {
  std::vector<Index> edges{0};
  while (edges.back() < samples) {
    const auto wanted = static_cast<Index>(kBlockGrowth * static_cast<double>(edges.back()));
    edges.push_back(
        std::min(samples, edges.back() + std::max<Index>(1, wanted / kSmallestBlock) * kSmallestBlock));
  }
  return edges;
}

struct Cell {
  double place;
  std::size_t block;
  DropCurve::Block found;
};

// The cells around one place, at most one of each block.
struct Pool {
  double aim = 0;
  double place = 0;
  Estimate drop = Estimate::without_interval(NAN);
  Estimate overhead;
  Index samples = 0;
  std::optional<std::size_t> missing_block;
};

class Search {
 public:
  Search(const DropCurve& curve, double allowed)
      : curve_(curve),
        allowed_(allowed),
        edges_(block_edges(curve.samples)),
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
        const bool suffices = outer.samples >= kFewestSamples && (has_end || lies_beyond);
        if (!suffices && outer.missing_block && (!next || outer.samples < next->samples)) next = &outer;
      }
      if (!next) {
        return {found, overhead_among(known, std::log(found.ber.value)),
                std::max(sides[0].front().samples, sides[1].front().samples)};
      }
      measure(next->aim, next->missing_block.value_or(0));
    }
  }

 private:
  const DropCurve::Block& measure(double place, std::size_t block) {
    const double ber =
        std::clamp(std::exp(place), std::min(curve_.lowest_ber, curve_.highest_ber), curve_.highest_ber);
    return cells_
        .emplace_back(place, block, curve_.measure(ber, edges_[block], edges_[block + 1] - edges_[block]))
        .found;
  }

  double within_bounds(double place) const { return std::clamp(place, lowest_, highest_); }

  void climb_to_first_losses() {
    const double telling = std::max(2 * allowed_, 2.5 / kSmallestBlock);
    for (crossing_ = within_bounds(std::log(curve_.first_ber));
         measure(crossing_, 0).drop.estimate.value < std::min(telling, (1 + allowed_) / 2) &&
         crossing_ < highest_;)
      crossing_ = within_bounds(crossing_ + kStride);
  }

  // Fits drop = allowed × (BER / crossing)^slope, near the last crossing.
  void fit() {
    constexpr int kSteps = 24;
    std::tuple best{INFINITY * 1.0, crossing_, kUsualSlope};
    for (const double slope : {0.7, 1.0, 1.4, 2.0, 2.8, 4.0}) {
      for (int step = -kSteps; step <= kSteps; ++step) {
        const double crossing = within_bounds(crossing_ + kStride * step / kSteps);
        best = std::min(
            best, {misfit(crossing, slope) + std::pow(std::log(slope / kUsualSlope), 2), crossing, slope});
      }
    }
    crossing_ = std::get<1>(best);
    // A flat curve needs all the distance that is allowed. On a steep one, nearer points interpolate better.
    reach_ = std::log(std::get<2>(best) < kUsualSlope ? kTolerancePrecision : 0.93 * kTolerancePrecision);
  }

  // By Poisson's likelihood, in which far cells count for little. Changes for the better are noise too, so
  // the counts get the allowed drop on top.
  double misfit(double crossing, double slope) const {
    double sum = 0;
    for (const Cell& cell : cells_) {
      const DropOfPart& drop = cell.found.drop;
      const double mean = std::min(allowed_ * std::exp(slope * (cell.place - crossing)), 1.0) + allowed_;
      const double seen = std::max(drop.estimate.value + allowed_, 0.0);
      const double farness = 1 + (cell.place - crossing_) * (cell.place - crossing_) / (kStride * kStride);
      sum += static_cast<double>(drop.samples) / drop.share_sampled * (mean - seen * std::log(mean)) /
             (farness * farness);
    }
    return sum;
  }

  Pool pool_at(double aim) const {
    Pool pool{aim};
    std::vector<DropOfPart> drops;
    for (std::size_t block = 0; block + 1 < edges_.size(); ++block) {
      const auto distance = [&](const Cell& cell) {
        return cell.block == block ? std::abs(cell.place - aim) : INFINITY;
      };
      const Cell& cell = *std::ranges::min_element(cells_, {}, distance);
      if (distance(cell) > kPoolWidth * reach_) {
        pool.missing_block = pool.missing_block.value_or(block);
        continue;
      }
      drops.push_back(cell.found.drop);
      pool.samples += drops.back().samples;
      const double share = static_cast<double>(drops.back().samples) / static_cast<double>(pool.samples);
      pool.place = std::lerp(pool.place, cell.place, share);
      pool.overhead = between(pool.overhead, cell.found.overhead, share);
    }
    if (drops.empty()) return pool;
    const auto [value, low, high] = pooled_drop(drops);
    pool.drop = {value, std::lerp(value, low, kWidening), std::lerp(value, high, kWidening)};
    return pool;
  }

  bool is_decided(const Pool& pool, int way) const {
    return way < 0 ? pool.drop.high <= allowed_ : pool.drop.low > allowed_;
  }

  // Where the samples run out before a point is decided, the next lies further out.
  std::vector<Pool> pools_towards(int way) const {
    std::vector<Pool> pools;
    for (double aim = crossing_ + way * reach_;; aim += way * 2 * reach_) {
      const Pool& pool = pools.emplace_back(pool_at(within_bounds(aim)));
      if (pool.missing_block || is_decided(pool, way) || pool.aim != aim) return pools;
    }
  }

  Tolerance tolerance_among(const std::map<double, Pool>& pools) const {
    std::map<double, Estimate> drops;
    for (const auto& [place, pool] : pools) drops[std::exp(place)] = pool.drop;
    return drops.empty() ? Tolerance() : tolerance_of(drops, allowed_);
  }

  static Estimate between(const Estimate& from, const Estimate& to, double share) {
    if (share == 1) return to;
    return {std::lerp(from.value, to.value, share), std::lerp(from.low, to.low, share),
            std::lerp(from.high, to.high, share)};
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
  std::vector<Index> edges_;  // Of the blocks.
  double highest_;
  double lowest_;
  double crossing_ = 0;
  double reach_ = 0;  // From there to the two points.
  std::vector<Cell> cells_;
};

}  // namespace

Tolerated search_tolerance(const DropCurve& curve, double allowed_drop) {
  return Search(curve, allowed_drop).run();
}

Evaluator& ToleranceFinder::evaluator_of(Index first_sample, Index samples) {
  const Selection& all = whole_.selection();
  EvaluatorOptions options = options_;
  options.memory.inputs = options.memory.inputs / all.samples.value_or(1) * samples;
  return blocks_
      .try_emplace(first_sample, whole_.subject(), Selection{all.skip + first_sample, samples, all.trials},
                   options)
      .first->second;
}

Tolerated ToleranceFinder::find(const Config& config, double allowed_drop, const Monitor& monitor) {
  const ModelInfo& model = whole_.subject().info();
  const double flips = flips_per_ber(config, model);
  if (flips == 0) throw InputError("No layer has such bits at this site. Choose others.");
  const auto measure = [&](double ber, Index first_sample, Index samples) {
    const Result result = evaluator_of(first_sample, samples)
                              .evaluate(config.with_highest_ber(ber, model.layer_names()), monitor);
    return DropCurve::Block{{result.measures[Role::drop], result.samples,
                             result.chance_of_fault > 0 ? result.chance_of_fault : 1},
                            result.overhead};
  };
  // A sample without a flip is not lost to faults, so at the lowest BER the drop is a tenth of the allowed
  // one at most.
  return search_tolerance({.measure = measure,
                           .samples = whole_.selection().samples.value_or(0),
                           .first_ber = 1 / flips,
                           .lowest_ber = allowed_drop / 10 / flips,
                           .highest_ber = highest_possible_ber(config, model) * (1 - 1e-9)},
                          allowed_drop);
}

}  // namespace abft
