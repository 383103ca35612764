#include "engine/model/product_memory.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace abft {
namespace {

constexpr std::size_t kKeptForEachSample = 4;

}  // namespace

ProductMemory::Product ProductMemory::find(Place place, std::span<const float> x) {
  std::unique_lock lock(mutex_);
  std::list<Product>& kept = products_[place];
  const std::vector<Product> candidates(kept.begin(), kept.end());
  lock.unlock();
  const auto same = std::ranges::find_if(candidates, [&](const Product& product) {
    return std::memcmp(product.get(), x.data(), x.size_bytes()) == 0;
  });
  if (same == candidates.end()) return nullptr;
  lock.lock();
  if (kept.remove(*same) > 0) kept.push_front(*same);
  return *same;
}

void ProductMemory::keep(Place place, std::span<const float> x, std::span<const float> y) {
  const std::size_t bytes = x.size_bytes() + y.size_bytes();
  std::unique_lock lock(mutex_);
  std::list<Product>& kept = products_[place];
  if (kept.size() < kKeptForEachSample && bytes <= free_bytes_) {
    free_bytes_ -= bytes;
  } else if (!kept.empty()) {
    kept.pop_back();
  } else {
    return;
  }
  lock.unlock();
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto product = std::make_shared_for_overwrite<float[]>(x.size() + y.size());
  std::ranges::copy(y, std::ranges::copy(x, product.get()).out);
  lock.lock();
  kept.push_front(product);
}

void ProductMemory::multiply(const Convolution& convolution, std::span<const float> x, std::span<float> y,
                             Idle idle, bool remember) {
  if (idle.batch > Idle::kMostSlots) return convolution.run(x, y.data(), idle);
  const auto of_slot = [&](auto values, int slot) {
    return values.subspan(slot * values.size() / idle.batch, values.size() / idle.batch);
  };
  std::vector<Product> known(idle.batch);
  Idle left_out = idle;
  for (int slot = 0; slot < idle.batch; ++slot) {
    if (!idle.has(slot, idle.batch)) known[slot] = find({&convolution, slot}, of_slot(x, slot));
    if (known[slot]) left_out.bits |= Count{1} << slot;
  }
  if (std::popcount(left_out.bits) < idle.batch) convolution.run(x, y.data(), left_out);
  for (int slot = 0; slot < idle.batch; ++slot) {
    const std::span<float> outputs = of_slot(y, slot);
    if (known[slot]) {
      std::copy_n(known[slot].get() + x.size() / idle.batch, outputs.size(), outputs.data());
      ++recalled_;
    } else if (remember && !idle.has(slot, idle.batch)) {
      keep({&convolution, slot}, of_slot(x, slot), outputs);
    }
  }
}

}  // namespace abft
