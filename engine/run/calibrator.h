#pragma once

#include <map>
#include <mutex>
#include <set>

#include "engine/protection/settings.h"
#include "engine/run/subject.h"

namespace abft {

// A model, and a way to run it without faults on the samples that calibrate it.
struct CleanRuns {
  const ModelLayers& model;
  std::string data_name;
  std::function<std::vector<PassResult>(std::span<const LayerAction>)> run;
};

// Measures σ and the round-off of each layer, at each block size and format when it is first needed.
// Thread-safe.
class Calibrator {
 public:
  static constexpr Index kSamples = 64;
  static constexpr Index kRoughSamples = 2;

  struct Key {
    int layer;
    int block;
    NumberFormat rounding;

    Key(int its_layer, const EffectiveSettings& settings)
        : layer(its_layer), block(settings.block), rounding(settings.format.rounding()) {}
    auto operator<=>(const Key&) const = default;
  };

  explicit Calibrator(Index samples = kSamples) : samples_(samples) {}

  // After a stop, a call for the same keys goes on where this one was.
  void ensure(const Subject& subject, const std::set<Key>& keys, int threads, const Monitor& monitor);
  void ensure(const CleanRuns& runs, const std::set<Key>& keys);
  bool knows(const std::set<Key>& keys) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(keys, [&](const Key& key) { return known_.contains(stored_as(key)); });
  }
  Calibration at(Key key) const {
    const std::scoped_lock lock(mutex_);
    return known_.at(stored_as(key));
  }

 private:
  // A rough calibration surveys only whole GEMMs, and takes their round-off for that of any block.
  bool is_rough() const { return samples_ == kRoughSamples; }
  Key stored_as(Key key) const {
    if (is_rough()) key.block = 0;
    return key;
  }

  std::vector<Index> samples_of(const Subject& subject) const;
  Quantisation quantisation_of(const ModelLayers& model, int layer) const;
  void measure(const CleanRuns& runs, NumberFormat rounding, const std::set<Key>& keys);
  std::vector<PassResult> run(const Subject& subject, std::span<const LayerAction> actions, int threads,
                              const Monitor& monitor);

  Index samples_;
  mutable std::mutex mutex_;
  std::map<Key, Calibration> known_;
  std::vector<Moments> in_fp32_;                 // By layer.
  std::vector<std::vector<float>> input_peaks_;  // Likewise, for a model of text.
  std::vector<Activations> inputs_;
  std::pair<NumberFormat, std::set<Key>> underway_;
  std::vector<PassResult> batches_;  // Of what is underway. One that is still to run has no moments.
};

}  // namespace abft
