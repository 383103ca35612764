#pragma once

#include <map>
#include <set>

#include "engine/abft/settings.h"
#include "engine/study/subject.h"

namespace abft {

// Measures σ and the round-off of each layer, at each block size when it is first needed.
class Calibrator {
 public:
  static constexpr Index kImages = 64;

  struct Key {
    int layer;
    int block;
    auto operator<=>(const Key&) const = default;
  };

  void ensure(const Subject& subject, std::set<Key> keys, int threads, const Monitor& monitor);
  const Calibration& at(Key key) const { return known_.at(key); }

 private:
  std::map<Key, Calibration> known_;
  std::map<int, double> sigmas_;
  std::vector<Activations> inputs_;
};

}  // namespace abft
