#include "engine/run/calibrator.h"

#include <atomic>
#include <cmath>
#include <utility>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/config/values.h"
#include "engine/run/calibration_samples.h"

namespace abft {
namespace {

Calibration calibration_from(const Moments& moments, const Peaks& peaks, const Quantisation& quantisation) {
  const auto reach = [](double first_token, double others) { return others != 0 ? first_token / others : 1; };
  return {
      std::sqrt(std::max(0.0, moments.squares / moments.count - std::pow(moments.sum / moments.count, 2))),
      peaks,
      moments.lowest,
      moments.highest,
      quantisation,
      std::max({1.0, reach(moments.first_token.lowest, moments.lowest),
                reach(moments.first_token.highest, moments.highest)})};
}

// A language model's logits go into an exponential, so an error of a few times their spread makes any token
// the likeliest, and so does a 0 where all are negative. All of one token's may move by hundreds, to either
// side, so the range that calibration has seen is widened.
Calibration for_vocabulary(Calibration logits) {
  constexpr double kSigmasInSpread = 8;
  logits.sigma /= kSigmasInSpread;
  logits.highest = kHarmlessRange * std::max(logits.highest, -logits.lowest);
  logits.blank = logits.lowest = -logits.highest;
  return logits;
}

}  // namespace

void Calibrator::ensure(const Subject& subject, const std::set<Key>& keys, int threads,
                        const Monitor& monitor) {
  const auto on_samples = [&](std::span<const LayerAction> actions) {
    return run(subject, actions, threads, monitor);
  };
  ensure({*subject.model, subject.data->name, on_samples}, keys);
}

void Calibrator::ensure(const CleanRuns& runs, const std::set<Key>& keys) {
  const std::scoped_lock lock(mutex_);
  std::map<NumberFormat, std::set<Key>> missing;
  for (const Key& key : keys) {
    if (!known_.contains(stored_as(key))) missing[key.rounding].insert(stored_as(key));
  }
  // fp32 comes first. It gives int8's scales, and the σ and range of all other formats.
  if (!missing.empty() && in_fp32_.empty()) {
    measure(runs, {}, missing[{}]);
    missing.erase(NumberFormat());
  }
  for (const auto& [rounding, its_keys] : missing) measure(runs, rounding, its_keys);
}

// Round-off grows with a text's length, so the longest is among them.
std::vector<Index> Calibrator::samples_of(const Subject& subject) const {
  constexpr Index kFewestWindows = 4;
  constexpr Index kImagesForEachSample = 16;  // Extremes take many more tokens to find than means do.
  const Index count =
      std::min(samples_, subject.task->samples_worth(kImagesForEachSample * samples_, kFewestWindows));
  std::vector<Index> chosen = calibration_samples(subject.task->samples(), subject.task->labels(), count);
  const std::vector<int>& lengths = subject.data->lengths;
  if (lengths.empty() || is_rough()) return chosen;
  const Index longest = std::ranges::max_element(lengths) - lengths.begin();
  if (std::ranges::count(chosen, longest) == 0) chosen.back() = longest;
  return chosen;
}

Quantisation Calibrator::quantisation_of(const ModelLayers& model, int layer) const {
  if (const Layer& own = model.info().layers[layer]; own.is_quantised()) return own.quantisation;
  if (const std::vector<float>& inputs = input_peaks_[layer]; !inputs.empty()) {
    std::vector<int> shifts = smoothing_shifts_for(model.largest_weights_by_input(layer), inputs);
    const std::vector<float> weights = model.largest_weights(layer, shifts);
    return quantise_by_token(weights, inputs, std::move(shifts));
  }
  const std::vector<float> weights = model.largest_weights(layer, {});
  const Moments& plain = in_fp32_[layer];
  return weights.empty() ? quantise_activations(plain.weight, plain.input)
                         : quantise_weight(weights, plain.input);
}

std::vector<PassResult> Calibrator::run(const Subject& subject, std::span<const LayerAction> actions,
                                        int threads, const Monitor& monitor) {
  const std::vector<Index> all = samples_of(subject);
  const Index samples = std::ssize(all);
  const Index batch_size = subject.info().batch;
  inputs_.resize(divide_up(samples, batch_size));
  batches_.resize(inputs_.size());
  std::atomic<Index> done = 0;
  monitor.report("Calibrating", 0, samples);
  parallel_for(std::ssize(inputs_), threads, [&](Index batch) {
    const auto chosen =
        std::span(all).subspan(batch * batch_size, std::min(batch_size, samples - batch * batch_size));
    if (!inputs_[batch].tensors)
      inputs_[batch] = subject.task->in_file_order().prepare(
          chosen, 0, divide_up(threads, static_cast<int>(inputs_.size())));
    if (batches_[batch].moments.empty())
      batches_[batch] = subject.model->run({.from = inputs_[batch],
                                            .samples = {0, static_cast<int>(chosen.size())},
                                            .actions = actions,
                                            .monitor = monitor,
                                            .keep_logits = false});
    monitor.report("Calibrating", done += std::ssize(chosen), samples);
  });
  return std::exchange(batches_, {});
}

// All layers run in the format, so that a layer's floors do not depend on what was asked of the others.
void Calibrator::measure(const CleanRuns& runs, NumberFormat rounding, const std::set<Key>& keys) {
  const ModelInfo& model = runs.model.info();
  const bool integer = rounding.is_quantised();
  std::vector<LayerAction> actions;
  auto key = keys.begin();
  for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
    LayerAction action{
        .layer = layer, .faults = {.format = rounding}, .moments = in_fp32_.empty() || integer};
    if (integer) action.quantisation = quantisation_of(runs.model, layer);
    action.faults.scales = action.quantisation.held_as();
    actions.push_back(action);
    action.moments = false;
    action.surveying = is_rough() ? Surveying::gemms : Surveying::round_off;
    for (; key != keys.end() && key->layer == layer; ++key) {
      action.protection.block = key->block;
      actions.push_back(action);
    }
  }
  if (std::exchange(underway_, {rounding, keys}) != std::pair(rounding, keys)) batches_.clear();
  const std::vector<PassResult> results = runs.run(actions);

  std::vector<Moments> moments = in_fp32_;
  moments.resize(model.layers.size());
  input_peaks_.resize(moments.size());
  key = keys.begin();
  for (std::size_t index = 0; index < actions.size(); ++index) {
    const LayerAction& action = actions[index];
    Moments all;
    Peaks peaks;
    for (const PassResult& result : results) {
      all += result.moments[index];
      if (action.surveying != Surveying::none) peaks += result.surveys[index].peaks;
      if (in_fp32_.empty() && index < result.input_peaks.size())
        raise_each(input_peaks_[action.layer], result.input_peaks[index]);
    }
    if (!std::isfinite(peaks.gemm_deviation) || !std::isfinite(all.squares)) {
      throw InputError(runs.data_name + ": makes the layer " + in_quotes(model.layers[action.layer].name) +
                       " overflow in " + text_of(rounding) +
                       " even without faults. Check the data and the preprocessing.");
    }
    if (is_rough()) peaks.tile_deviation = peaks.line_deviation = peaks.gemm_deviation;
    if (action.moments) moments[action.layer] = all;
    if (action.surveying == Surveying::none) continue;
    const Calibration found = calibration_from(moments[action.layer], peaks, action.quantisation);
    const bool is_head = model.predicts_tokens() && action.layer + 1 == std::ssize(model.layers);
    known_[*key++] = is_head ? for_vocabulary(found) : found;
  }
  if (in_fp32_.empty()) in_fp32_ = std::move(moments);
}

}  // namespace abft
