#pragma once

#include <cstdint>
#include <functional>

// Spreads a loop over threads.
namespace abft {

// The cores that this process may use.
int available_threads();

// Calls work(0 … count − 1), starting them in order. The first exception ends the loop and is rethrown.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& work);

}  // namespace abft
