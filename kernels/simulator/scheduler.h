#pragma once

#include <array>
#include <cstddef>

#include "kernels/cuda/geometry.h"
#include "kernels/simulator/simulator.h"

// Runs a grid of GPU threads as fibers. A thread runs until it waits for others, and then another takes its
// turn.
namespace abft::simulator {

constexpr int kGarbage = 0xFF;  // NaN as a float or a double, and out of bounds as an index.

enum class Scope : std::uint8_t { warp, block, grid, kernel };

// Where a warp's lanes trade values.
struct Exchange {
  static constexpr int kBytes = gpu::kWarpSize * 32;

  std::array<std::byte, kBytes> given;
  std::array<std::byte, kBytes> taken;
  int arrived = 0;
};

struct RunningThread {
  int thread = 0;
  int block = 0;
  int blocks = 0;
  Exchange* exchange = nullptr;
};

inline thread_local RunningThread running;

// Returns once all threads of the scope have come to this place in the code.
void wait_at(Scope scope, const std::source_location& where);

// The same, unless a test has removed this barrier.
void barrier(Scope scope, const std::source_location& where);

struct Launch {
  int blocks = 1;
  bool cooperative = false;  // Otherwise one block runs after another, and they cannot wait for each other.
  std::size_t shared_bytes = 0;
  std::function<void(void* shared)> thread;
};

class Scheduler {
 public:
  explicit Scheduler(const SimulatorOptions& options);
  ~Scheduler();

  // Throws std::logic_error where threads wait at different places, which would hang or mislead a GPU.
  void run(const Launch& launch);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace abft::simulator
