#include "engine/run/drop_pools.h"

namespace abft {
namespace {

constexpr double kBlockGrowth = 0.4;  // Of the samples before it.
constexpr int kMostRounds = 6;

// More rounds average out the faults, but not the differences between samples, which are about a third of
// the variance.
constexpr double kReachLeftByRounds = 0.6;

// A point is looked at after each portion, so its interval has to be wider to hold 95% of the time.
constexpr double kWidening = 1.05;

}  // namespace

Estimate between(const Estimate& from, const Estimate& to, double share) {
  if (share == 1) return to;
  return {std::lerp(from.value, to.value, share), std::lerp(from.low, to.low, share),
          std::lerp(from.high, to.high, share)};
}

DropPools::DropPools(Index samples, Index smallest_block, bool has_graded_losses)
    : has_graded_losses_(has_graded_losses), edges_{0} {
  while (edges_.back() < samples) {
    const auto wanted = static_cast<Index>(kBlockGrowth * static_cast<double>(edges_.back()));
    edges_.push_back(
        std::min(samples, edges_.back() + std::max<Index>(1, wanted / smallest_block) * smallest_block));
  }
}

const Cell& DropPools::add(double place, const Portion& portion, PortionResult found) {
  Losses losses{.largest_step = has_graded_losses_ ? 0 : found.share_sampled};
  for (const double loss : found.losses) {
    losses.add(loss);
    if (has_graded_losses_) losses.largest_step = std::max(losses.largest_step, std::abs(loss));
  }
  losses.share = losses.count / static_cast<double>(portion.samples);
  return cells_.emplace_back(place, portion, std::move(found), losses);
}

const Cell* DropPools::nearest(const Portion& portion, double aim, double width) const {
  const Cell* best = nullptr;
  for (const Cell& cell : cells_) {
    if (cell.portion != portion || std::abs(cell.place - aim) > width) continue;
    best = &cell;
    width = std::abs(cell.place - aim);
  }
  return best;
}

DropPools::Group DropPools::gather(Closeness closeness, double width, Pool& pool) const {
  Group group;
  for (std::size_t block = 0; block + 1 < edges_.size(); ++block) {
    Portion portion{edges_[block], edges_[block + 1] - edges_[block], closeness};
    std::vector<double> sums;
    for (; const Cell* cell = nearest(portion, pool.aim, width); ++portion.round) {
      const std::vector<double>& losses = cell->found.losses;
      sums.resize(losses.size());
      std::ranges::transform(sums, losses, sums.begin(), std::plus());
      if (losses.empty()) continue;
      group.losses.largest_step = std::max(group.losses.largest_step, cell->losses.largest_step);
      group.runs += std::ssize(losses);
      pool.runs += std::ssize(losses);
      const double share = cell->losses.count / static_cast<double>(pool.runs);
      pool.place = std::lerp(pool.place, cell->place, share);
      pool.overhead = between(pool.overhead, cell->found.overhead, share);
    }
    for (const double sum : sums) group.losses.add(sum / portion.round);
    if (portion.round > 0) group.sorted += portion.samples;
    if (portion.round < (group.missing ? group.missing->round : kMostRounds)) group.missing = portion;
  }
  pool.samples += static_cast<Index>(group.losses.count);
  return group;
}

Pool DropPools::pool_at(double aim, double width, double wanted_reach) const {
  Pool pool{aim};
  std::array groups{gather(Closeness::close, width, pool), gather(Closeness::clear, width, pool)};
  const std::size_t longer = groups[1].sorted > groups[0].sorted ? 1 : 0;
  const auto sorted = static_cast<double>(groups.at(longer).sorted);
  groups.at(longer).losses.share = sorted > 0 ? groups.at(longer).losses.count / sorted : 0.5;
  groups.at(1 - longer).losses.share = 1 - groups.at(longer).losses.share;
  for (const Group& group : groups) {
    if (group.losses.share > 0 && group.losses.count == 0) return {.aim = aim, .next = group.missing};
  }
  const auto [value, low, high] = drop_over(std::array{groups[0].losses, groups[1].losses}, sorted);
  pool.drop = {value, std::lerp(value, low, kWidening), std::lerp(value, high, kWidening)};

  double best_gain = -1;
  for (const Group& group : groups) {
    if (!group.missing || group.runs == 0) continue;
    if (group.missing->round > 0 && kReachLeftByRounds * pool.drop.reach() > wanted_reach) continue;
    const double gain =
        group.losses.variance_of_drop() / static_cast<double>(group.runs) / (1 + 0.5 * group.missing->round);
    if (gain <= best_gain) continue;
    best_gain = gain;
    pool.next = group.missing;
  }
  return pool;
}

}  // namespace abft
