#include "kernels/simulator/scheduler.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <numeric>
#include <random>
#include <span>

namespace abft::simulator {
namespace {

using boost::context::fiber;
using gpu::kWarpsInBlock;
using gpu::kWarpSize;

constexpr std::size_t kStackBytes =
    (128 << 10) + 64;  // The odd size keeps stacks out of each other's cache sets.
constexpr unsigned kMeanStepsInTurn = 16;

// Where a thread has stopped.
struct Stop {
  Scope scope = Scope::kernel;
  std::source_location where;

  bool is_same_as(const Stop& other) const {
    return scope == other.scope && where.line() == other.where.line();
  }
  std::string text() const {
    return scope == Scope::kernel ? "the kernel's end"
                                  : where.file_name() + (':' + std::to_string(where.line()));
  }
};

struct Warp {
  std::array<fiber, kWarpSize> lanes;
  Exchange exchange;
  int block = 0;
  Stop stop;
};

[[noreturn]] void report_divergence(const Stop& some, const Stop& others) {
  throw std::logic_error("simulated threads diverge: some wait at " + some.text() + ", and others at " +
                         others.text());
}

thread_local Scheduler::State* active = nullptr;

}  // namespace

struct Scheduler::State {
  SimulatorOptions options;
  std::minstd_rand random{options.seed};
  std::vector<Warp> warps;
  const Launch* launch = nullptr;

  // Of the lane that is running.
  void* shared = nullptr;
  fiber scheduler;
  Stop stop;

  void pause(const Stop& at) {
    stop = at;
    scheduler = std::move(scheduler).resume();
  }

  // A fiber serves one launch after another, and ends when there is none.
  void hire(std::size_t count) {
    while (warps.size() < count) {
      for (fiber& lane : warps.emplace_back().lanes) {
        lane = {std::allocator_arg, boost::context::fixedsize_stack(kStackBytes), [this](fiber&& caller) {
                  for (scheduler = std::move(caller); launch; pause({})) launch->thread(shared);
                  return std::move(scheduler);
                }};
      }
    }
  }

  // Takes each lane of a warp to its next stop.
  void step(int index) {
    Warp& warp = warps[index];
    const auto first = static_cast<int>(random() % kWarpSize);
    const auto stride = static_cast<int>(random() % kWarpSize) | 1;
    for (int turn = 0; turn < kWarpSize; ++turn) {
      const int lane = (first + turn * stride) % kWarpSize;
      running = {index % kWarpsInBlock * kWarpSize + lane, warp.block, launch->blocks, &warp.exchange};
      warp.lanes[lane] = std::move(warp.lanes[lane]).resume();
      if (turn > 0 && !stop.is_same_as(warp.stop)) report_divergence(stop, warp.stop);
      warp.stop = stop;
    }
  }

  // Warps may run far ahead of each other, as only a barrier holds them back.
  void run_together(std::span<const int> blocks) {
    const auto count = static_cast<int>(blocks.size()) * kWarpsInBlock;
    hire(count);
    std::vector memories(blocks.size(), std::vector(launch->shared_bytes, std::byte{kGarbage}));
    std::vector<int> ready(count);
    std::iota(ready.begin(), ready.end(), 0);
    for (const int index : ready) warps[index].block = blocks[index / kWarpsInBlock];
    while (!ready.empty()) {
      std::swap(ready[random() % ready.size()], ready.back());
      const int index = ready.back();
      shared = memories[index / kWarpsInBlock].data();
      do step(index);
      while (stop.scope == Scope::warp && random() % kMeanStepsInTurn != 0);
      if (stop.scope == Scope::warp) continue;
      ready.pop_back();
      if (stop.scope == Scope::grid && !launch->cooperative)
        throw std::logic_error("a kernel that is not cooperative waits for its grid at " + stop.text());
      const int first = index - index % kWarpsInBlock;
      if (!all_wait({first, first + kWarpsInBlock}, ready)) continue;
      const Span group = stop.scope == Scope::block ? Span{first, first + kWarpsInBlock} : Span{0, count};
      if (!all_wait(group, ready) || stop.scope == Scope::kernel) continue;
      for (int other = group.begin; other < group.end; ++other) ready.push_back(other);
    }
  }

  // Whether none of these warps can go on. They then have to be at the same stop.
  bool all_wait(Span group, const std::vector<int>& ready) const {
    if (std::ranges::any_of(ready, [&](int index) { return index >= group.begin && index < group.end; }))
      return false;
    for (int index = group.begin; index < group.end; ++index) {
      if (!warps[index].stop.is_same_as(stop)) report_divergence(stop, warps[index].stop);
    }
    return true;
  }
};

void wait_at(Scope scope, const std::source_location& where) { active->pause({scope, where}); }

void barrier(Scope scope, const std::source_location& where) {
  if (!active->options.skips_barrier || !active->options.skips_barrier(where)) wait_at(scope, where);
}

Scheduler::Scheduler(const SimulatorOptions& options) : state_(new State{options}) {}

// The fibers end by themselves. Otherwise they are unwound by an exception, which the address sanitizer
// cannot follow on a stack that it does not know.
Scheduler::~Scheduler() {
  state_->launch = nullptr;
  for (Warp& warp : state_->warps) {
    for (fiber& lane : warp.lanes) lane = std::move(lane).resume();
  }
}

void Scheduler::run(const Launch& launch) {
  active = state_.get();
  state_->launch = &launch;
  std::vector<int> blocks(launch.blocks);
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::shuffle(blocks, state_->random);
  const std::size_t together = launch.cooperative ? blocks.size() : 1;
  try {
    for (std::size_t first = 0; first < blocks.size(); first += together)
      state_->run_together(std::span(blocks).subspan(first, together));
  } catch (...) {
    state_->warps.clear();  // They have stopped in mid-kernel.
    throw;
  }
}

}  // namespace abft::simulator
