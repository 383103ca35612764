#pragma once

#include <map>
#include <mutex>
#include <set>

#include "engine/abft/settings.h"
#include "engine/study/subject.h"

namespace abft {

// Measures σ and the round-off of each layer, at each block size when it is first needed. Thread-safe.
class Calibrator {
 public:
  static constexpr Index kImages = 64;

  struct Key {
    int layer;
    int block;
    auto operator<=>(const Key&) const = default;
  };

  void ensure(const Subject& subject, std::set<Key> keys, int threads, const Monitor& monitor);
  Calibration at(Key key) const {
    const std::scoped_lock lock(mutex_);
    return known_.at(key);
  }

 private:
  mutable std::mutex mutex_;
  std::map<Key, Calibration> known_;
  std::map<int, double> sigmas_;
  std::vector<Activations> inputs_;
};

}  // namespace abft
