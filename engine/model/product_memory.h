#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "kernels/convolution.h"

namespace abft {

// Lets the passes over one batch share their clean GEMMs. A sample whose X is, bit for bit, what it was in a
// recent pass takes that pass's Y. Thread-safe.
class ProductMemory {
 public:
  explicit ProductMemory(std::size_t bytes) : free_bytes_(bytes) {}

  // As `convolution.run`. With `remember`, later passes find what this one computes.
  void multiply(const Convolution& convolution, std::span<const float> x, std::span<float> y, Idle idle,
                bool remember);

  // How many times a sample has taken its Y from here.
  Count recalled() const { return recalled_; }

 private:
  using Product = std::shared_ptr<const float[]>;  // NOLINT(modernize-avoid-c-arrays): X, and then Y.
  using Place = std::pair<const Convolution*, int>;

  Product find(Place place, std::span<const float> x);
  void keep(Place place, std::span<const float> x, std::span<const float> y);

  std::mutex mutex_;
  std::map<Place, std::list<Product>> products_;  // The last used first.
  std::size_t free_bytes_;
  std::atomic<Count> recalled_ = 0;
};

}  // namespace abft
