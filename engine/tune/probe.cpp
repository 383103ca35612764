#include "engine/tune/probe.h"

#include <atomic>
#include <numeric>
#include <random>

#include "engine/common/workers.h"
#include "engine/config/values.h"
#include "engine/tune/distortion.h"

namespace abft {
namespace {

constexpr Index kSamples = 32;
constexpr double kFlipsWanted = 1 << 16;  // In each layer.
constexpr double kMostFlipsPerElement = 0.05;
constexpr int kMostRounds = 64;
constexpr double kPokeInSigma = 8;
constexpr double kSharePoked = 5e-4;
constexpr double kShareZeroed = 1e-2;

// The forecast takes harm to grow with an error's square. Among a language model's logits it grows
// exponentially, so there the square is fitted to an error that changes a token, about one for each.
constexpr double kPokeOfALogitInSigma = 64;

double elements_of(const GemmShape& shape) { return static_cast<double>(shape.m) * shape.n() * shape.gemms; }

// About how many elements of Y one fault changes.
double spread_of(FaultSite site, const GemmShape& shape) {
  if (site.target == FaultSite::Target::result) return 1;
  return site.target == FaultSite::Target::stored_weight ? shape.n() : shape.m * shape.taps();
}

// A layer that treats its first column apart is a linear one, whose Y lies token by token.
float reach_of(std::span<const float> y, std::size_t index, const GemmShape& shape,
               const Calibration& calibration) {
  const float value = y[index];
  const bool is_apart = calibration.first_column_reach > 1 && index / shape.m % shape.n() == 0;
  const double edge = (value < 0 ? calibration.lowest : calibration.highest) *
                      (is_apart ? calibration.first_column_reach : 1);
  return std::isnan(value) ? INFINITY : value == 0 ? 0 : static_cast<float>(std::abs(value / edge));
}

// Probes every layer on one batch, and sums what it finds over the batch's samples.
class BatchProbe {
 public:
  BatchProbe(const Subject& subject, Pass pass, std::uint64_t seed, std::vector<LayerProbe> layers,
             std::vector<LayerAction> idle)
      : layers_(std::move(layers)),
        idle_(std::move(idle)),
        subject_(subject),
        pass_(std::move(pass)),
        random_(seed) {}

  std::vector<LayerProbe> run(Index all_samples, const std::function<void()>& on_layer) {
    sample_errors(all_samples);
    for (int layer = 0; layer < std::ssize(layers_); ++layer) {
      const Calibration& calibration = layers_[layer].calibration;
      const bool is_head = layers_[layer].is_head;
      const double size = is_head ? kPokeOfALogitInSigma : kPokeInSigma;
      const auto add_error = [&](float& value) {
        value += static_cast<float>((random_() % 2 == 0 ? size : -size) * calibration.sigma);
      };
      const auto clear = [&](float& value) { value = static_cast<float>(calibration.blank); };
      layers_[layer].change_per_error =
          poke(layer, is_head ? 1.0 / shape_of(layer).m : kSharePoked, add_error) / (size * size);
      layers_[layer].change_per_zero = poke(layer, kShareZeroed, clear);
      on_layer();
    }
    return std::move(layers_);
  }

 private:
  const GemmShape& shape_of(int layer) const { return subject_.info().layers[layer].shape; }

  // Each layer's faults are undone once they are noted, so one pass serves all layers and stays clean.
  void sample_errors(Index all_samples) {
    std::vector<float> clean;
    std::vector<LayerAction> actions;
    for (int layer = 0; layer < std::ssize(layers_); ++layer) {
      actions.emplace_back(idle_[layer]).output_hook = [&, layer](const HostOutput& y) {
        clean.assign(y.values.begin(), y.values.end());
        note_outliers(layers_[layer], clean, shape_of(layer));
      };
      const auto note_errors = [&, layer](const HostOutput& output) {
        const std::span<float> y = output.values;
        for (std::size_t index = 0; index < y.size(); ++index) {
          if (y[index] != clean[index])
            layers_[layer].errors.push_back(
                {y[index] - clean[index], reach_of(y, index, shape_of(layer), layers_[layer].calibration)});
          y[index] = clean[index];
        }
      };
      const GemmShape& shape = shape_of(layer);
      const double per_element = kFlipsWanted / (elements_of(shape) * static_cast<double>(all_samples));
      FaultSettings faults = idle_[layer].faults;
      faults.ber = 1;
      const double errors_per_ber = expected_flips(shape, faults) * spread_of(faults.model.site, shape);
      faults.ber = std::min(per_element, kMostFlipsPerElement) * shape.m * shape.n() / errors_per_ber;
      for (int round = 0;
           errors_per_ber > 0 && round < kMostRounds && round * kMostFlipsPerElement < per_element; ++round) {
        faults.seed = random_();
        actions.push_back({.layer = layer, .faults = faults, .output_hook = note_errors});
      }
    }
    Pass pass = pass_;
    pass.actions = actions;
    PassResult result = subject_.model->run(pass);
    for (std::size_t action = 0; action < actions.size(); ++action)
      layers_[actions[action].layer].flips += result.tallies[action].flips;
    clean_logits_ = std::move(result.logits);
  }

  static void note_outliers(LayerProbe& probe, std::span<const float> clean, const GemmShape& shape) {
    for (std::size_t index = 0; const float value : clean) {
      const float reach = reach_of(clean, index++, shape, probe.calibration);
      for (std::size_t page = 1; page < menu::kRanges.size() && reach > menu::kRanges.at(page); ++page) {
        ++probe.outliers.at(page).count;
        probe.outliers.at(page).squares += value * value;
      }
    }
  }

  // The change of the logits for each element that is altered. Later pokes start from this layer.
  double poke(int layer, double share, const std::function<void(float&)>& alter) {
    const auto samples = static_cast<std::size_t>(pass_.samples.size());
    const double pokes = std::ceil(share * elements_of(shape_of(layer)));
    const auto alter_some = [&](const HostOutput& output) {
      const std::span<float> y = output.values;
      const std::size_t size = y.size() / samples;
      for (std::size_t index = 0; index < samples * static_cast<std::size_t>(pokes); ++index)
        alter(y[index % samples * size + random_() % size]);
    };
    std::vector<LayerAction> actions = idle_;
    actions[layer].output_hook = alter_some;
    Pass pass = pass_;
    pass.actions = actions;
    pass.keep = {&layer, 1};
    const PassResult result = subject_.model->run(pass);
    if (!result.kept.empty()) pass_.from = result.kept.front();
    const std::size_t width = result.logits.size() / samples;
    double change = 0;
    for (std::size_t start = 0; start < result.logits.size(); start += width) {
      change += std::min(
          subject_.task->change_between({&clean_logits_[start], width}, {&result.logits[start], width}), 1e3);
    }
    return change / pokes;
  }

  std::vector<LayerProbe> layers_;
  std::vector<LayerAction> idle_;  // Each layer's format and fault model, with no BER and no checks.
  const Subject& subject_;
  Pass pass_;
  std::mt19937_64 random_;
  std::vector<float> clean_logits_;
};

}  // namespace

std::vector<LayerProbe> probe_layers(Evaluator& evaluator, const Config& config, const Monitor& monitor) {
  const Subject& subject = evaluator.subject();
  std::vector<LayerProbe> probes;
  for (const Calibration& calibration : evaluator.calibrations(config, monitor))
    probes.push_back({calibration});
  probes.back().is_head = subject.info().predicts_tokens();
  const PointKey idle = PointKey::of(config.unharmed(), subject.info(), false);
  const std::vector<LayerAction> actions = actions_for(idle, subject, evaluator.threads(), monitor);

  const Index samples =
      std::min(subject.task->samples_worth(kSamples, 2), evaluator.selection().samples.value_or(0));
  const Index batch_size = subject.info().batch;
  std::vector<std::vector<LayerProbe>> parts(divide_up(samples, batch_size));
  std::atomic<Index> done = 0;
  parallel_for(std::ssize(parts), evaluator.threads(), [&](Index batch) {
    std::vector<Index> chosen(std::min(batch_size, samples - batch * batch_size));
    std::iota(chosen.begin(), chosen.end(), evaluator.selection().skip + batch * batch_size);
    const Pass pass{.from = subject.prepare(chosen, 0),
                    .samples = {0, static_cast<int>(chosen.size())},
                    .monitor = monitor};
    parts[batch] =
        BatchProbe(subject, pass, config.seed * kSamples + batch, probes, actions).run(samples, [&] {
          monitor.report("Probing the layers", ++done, parts.size() * probes.size());
        });
  });
  for (const std::vector<LayerProbe>& part : parts) {
    for (std::size_t layer = 0; layer < probes.size(); ++layer) {
      LayerProbe& probe = probes[layer];
      probe.errors.insert(probe.errors.end(), part[layer].errors.begin(), part[layer].errors.end());
      probe.flips += part[layer].flips;
      const auto gemms = static_cast<double>(samples * subject.info().layers[layer].shape.gemms);
      for (std::size_t page = 0; page < probe.outliers.size(); ++page) {
        probe.outliers.at(page).count += part[layer].outliers.at(page).count / gemms;
        probe.outliers.at(page).squares += part[layer].outliers.at(page).squares / gemms;
      }
      probe.change_per_error += part[layer].change_per_error / static_cast<double>(samples);
      probe.change_per_zero += part[layer].change_per_zero / static_cast<double>(samples);
    }
  }
  return probes;
}

}  // namespace abft
