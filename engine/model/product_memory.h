#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/convolution.h"

namespace abft {

// Lets the passes over one batch share their clean GEMMs. A sample whose X is what it was in a recent pass
// takes that pass's Y. X is known by a hash of 128 bits, as a copy would cost more than many GEMMs do.
// Thread-safe.
class ProductMemory {
 public:
  explicit ProductMemory(std::size_t bytes) : free_bytes_(bytes) {}

  // As `convolution.run`. With `remember`, later passes find what this one computes.
  void multiply(const Convolution& convolution, std::span<const float> x, std::span<float> y, Idle idle,
                bool remember);

  // How many times a sample has taken its Y from here.
  Count recalled() const { return recalled_; }

 private:
  static constexpr std::size_t kKeptForEachSample = 4;

  struct Product {
    std::array<std::uint64_t, 2> hash_of_x{};
    std::shared_ptr<float> y;
  };
  using Recent = std::array<Product, kKeptForEachSample>;  // The last used first, and the empty ones last.

  // Fills in the Y of each product that is known. There is one for each slot.
  void find(const Convolution& convolution, std::span<Product> products, Idle idle);
  void keep(const Convolution& convolution, int slot, Product product, std::span<const float> y);

  std::mutex mutex_;
  std::unordered_map<const Convolution*, std::vector<Recent>> by_slot_;
  std::size_t free_bytes_;
  std::atomic<Count> recalled_ = 0;
};

}  // namespace abft
