#include "engine/common/workers.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <fstream>
#include <thread>
#include <vector>

namespace abft {

int available_threads() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  // A container may see every core of its host, yet have the time of only a few.
  double quota = 0;
  double period = 0;
  const bool limited = static_cast<bool>(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period);
  return std::min(CPU_COUNT(&allowed), limited ? static_cast<int>(std::ceil(quota / period)) : CPU_SETSIZE);
}

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& work) {
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto take_work = [&] {
    try {
      for (std::int64_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    try {
      while (std::ssize(helpers) + 1 < std::min<std::int64_t>(threads, count))
        helpers.emplace_back(take_work);
    } catch (...) {
      next = count;
      throw;
    }
    take_work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace abft
