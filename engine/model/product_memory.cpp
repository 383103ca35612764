#include "engine/model/product_memory.h"

#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <bit>

#include "kernels/cpu/scratch.h"
#include "kernels/cpu/simd.h"

namespace abft {
namespace {

std::shared_ptr<float> aligned_floats(std::size_t count) {
  CacheLineAllocator<float> allocator;
  return {allocator.allocate(count), [=](float* values) mutable { allocator.deallocate(values, count); }};
}

}  // namespace

void ProductMemory::find(const Convolution& convolution, std::span<Product> products, Idle idle) {
  const std::scoped_lock lock(mutex_);
  std::vector<Recent>& slots = by_slot_[&convolution];
  slots.resize(std::max(slots.size(), products.size()));
  for (int slot = 0; slot < idle.batch; ++slot) {
    Recent& recent = slots[slot];
    auto* same = std::ranges::find(recent, products[slot].hash_of_x, &Product::hash_of_x);
    if (idle.has(slot, idle.batch) || same == recent.end()) continue;
    products[slot].y = same->y;
    std::rotate(recent.begin(), same, same + 1);
  }
}

void ProductMemory::keep(const Convolution& convolution, int slot, Product product,
                         std::span<const float> y) {
  std::unique_lock lock(mutex_);
  Recent& recent = by_slot_[&convolution][slot];
  auto* end = std::ranges::find(recent, nullptr, &Product::y);
  if (end != recent.end() && y.size_bytes() <= free_bytes_)
    free_bytes_ -= y.size_bytes();
  else if (end != recent.begin())
    end[-1] = {};
  else
    return;
  lock.unlock();
  product.y = aligned_floats(y.size());
  simd::put_away(y, product.y.get());
  lock.lock();
  Recent& now = by_slot_[&convolution][slot];
  std::ranges::rotate(now, now.end() - 1);
  now.front() = std::move(product);
}

void ProductMemory::multiply(const Convolution& convolution, std::span<const float> x, std::span<float> y,
                             Idle idle, bool remember) {
  if (idle.batch > Idle::kMostSlots) return convolution.run(x, y.data(), idle);
  const auto of_slot = [&](auto values, int slot) {
    return values.subspan(slot * values.size() / idle.batch, values.size() / idle.batch);
  };
  std::vector<Product> products(idle.batch);
  for (int slot = 0; slot < idle.batch; ++slot) {
    if (idle.has(slot, idle.batch)) continue;
    const XXH128_hash_t hash = XXH3_128bits(of_slot(x, slot).data(), of_slot(x, slot).size_bytes());
    products[slot].hash_of_x = {hash.low64, hash.high64};
  }
  find(convolution, products, idle);
  Idle left_out = idle;
  for (int slot = 0; slot < idle.batch; ++slot) left_out.bits |= products[slot].y ? Count{1} << slot : 0;
  if (std::popcount(left_out.bits) < idle.batch) convolution.run(x, y.data(), left_out);
  for (int slot = 0; slot < idle.batch; ++slot) {
    const std::span<float> outputs = of_slot(y, slot);
    if (products[slot].y) {
      simd::copy({products[slot].y.get(), outputs.size()}, outputs.data());
      ++recalled_;
    } else if (remember && !idle.has(slot, idle.batch)) {
      keep(convolution, slot, products[slot], outputs);
    }
  }
}

}  // namespace abft
