#include "engine/run/injection.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/shipment.h"
#include "engine/run/layer_actions.h"

namespace abft {
namespace {

// Round-off and the operands' sums grow with a GEMM, at worst in proportion.
Calibration for_larger(Calibration known, const GemmShape& then, const GemmShape& now, int block) {
  const auto growth = [](double from, double to) { return std::max(to / from, 1.0); };
  const double rows = growth(then.m, now.m);
  const double terms = growth(then.k(), now.k());
  const double columns = growth(then.n(), now.n());
  const auto within_block = [&](int from, int to) {
    return growth(Blocks(from, block).size, Blocks(to, block).size);
  };
  const double of_tile = terms * within_block(then.m, now.m) * within_block(then.n(), now.n());
  Peaks& peaks = known.peaks;
  peaks = {peaks.x_sum * columns, peaks.w_sum * rows, peaks.gemm_deviation * rows * terms * columns,
           peaks.tile_deviation * of_tile, peaks.line_deviation * of_tile};
  return known;
}

}  // namespace

Injection::Injection(const Setup& setup, std::uint32_t trial, std::vector<NamedMemory> weights,
                     bool predicts_tokens, OwnMethod own_method)
    : setup_(setup),
      model_(std::move(weights), predicts_tokens, setup.device),
      faulty_{setup.selection.skip, trial,
              [this](int index, const Layer& layer) { return std::vector{action_of(index, layer)}; },
              [this](const LiveReport& report) { count(report); }, std::move(own_method)} {}

PassResult Injection::run_clean(std::span<const LayerAction> actions, const std::function<void()>& run) {
  PassResult all{.surveys = std::vector<Survey>(actions.size()),
                 .moments = std::vector<Moments>(actions.size()),
                 .input_peaks = std::vector<std::vector<float>>(actions.size())};
  const auto own_of = [&](int layer) {
    return std::ranges::equal_range(actions, layer, {}, &LayerAction::layer);
  };
  const auto choose = [&](int index, const Layer& /*layer*/) {
    return std::vector(own_of(index).begin(), own_of(index).end());
  };
  const auto add = [&](const LiveReport& report) {
    const PassResult& found = report.found;
    const std::size_t first = own_of(report.layer).begin() - actions.begin();
    for (std::size_t place = 0; place < found.moments.size(); ++place) {
      all.moments[first + place] += found.moments[place];
      if (place < found.surveys.size()) all.surveys[first + place] += found.surveys[place];
      if (place < found.input_peaks.size())
        raise_each(all.input_peaks[first + place], found.input_peaks[place]);
    }
  };
  clean_ = {.actions_for = choose, .hear = add};
  run();
  clean_.reset();
  for (std::size_t index = 0; index < actions.size(); ++index) {
    if (actions[index].moments && all.moments[index].count == 0)
      throw InputError("calibration: runs " + in_quotes(model_.info().layers[actions[index].layer].name) +
                       " only at times. Give one that draws no random numbers.");
  }
  return all;
}

// A layer that is one tile now may have several in a later call, so it keeps its block size.
Calibrator::Key Injection::key_of(int index, const Layer& layer) const {
  GemmShape of_any_length = layer.shape;
  of_any_length.is_typical = true;
  return {index, effective(setup_.config.settings_of(layer.name), of_any_length)};
}

void Injection::calibrate(const std::function<void()>& run) {
  run_clean({}, run);
  if (model_.forget_misnamed_layers()) run_clean({}, run);
  const std::vector<Layer> layers = model_.info().layers;
  if (layers.empty())
    throw InputError("calibration: runs no convolution, linear layer or attention of this model.");
  check_layer_names();
  std::set<Calibrator::Key> keys;
  for (int index = 0; index < std::ssize(layers); ++index) keys.insert(key_of(index, layers[index]));
  const auto run_actions = [&](std::span<const LayerAction> actions) {
    return std::vector{run_clean(actions, run)};
  };
  const PointKey all = PointKey::of(setup_.config, model_.info(), false);
  std::erase_if(keys, [&](const Calibrator::Key& key) { return !needs_calibration(all, key.layer); });
  calibrator_.ensure({model_, "calibration", run_actions}, keys);
  calibrated_ = layers;
  setup_.config.shipped = {};
  model_.forget_uncovered();
}

void Injection::check_layer_names() {
  if (std::exchange(has_checked_names_, true)) return;
  within(setup_.config_path, [&] { setup_.config.check_layers(model_.info().layer_names()); });
}

void Injection::call(const LiveCall& call, const std::function<void()>& forward) {
  if (clean_) return model_.call(call, *clean_, forward);
  model_.call(call, faulty_, forward);
  faulty_.first_sample += call.samples;
  check_layer_names();
}

Calibration Injection::calibration_of(int index, const Layer& layer) const {
  if (calibrated_ && index < std::ssize(*calibrated_)) {
    const Calibrator::Key key = key_of(index, layer);
    return for_larger(calibrator_.at(key), (*calibrated_)[index].shape, layer.shape, key.block);
  }
  const LayerSettings settings = setup_.config.settings_of(layer.name);
  if (const ShippedLayer* shipped = setup_.config.shipped.find(layer.name, settings.format)) {
    const auto [m, k, n] = shipped->sizes;
    GemmShape exported = GemmShape::plain(m, k, n);
    exported.is_typical = shipped->length_varies;
    const bool is_same_layer = !layer.shape.fixed_weight || (m == layer.shape.m && k == layer.shape.k());
    EffectiveSettings then = effective(settings, exported);
    if (!then.checksums) then.block = shipped->protection.block;
    if (is_same_layer && shipped->suffices_for(then)) return shipped->calibration;
  }
  throw InputError(
      in_quotes(layer.name) +
      (calibrated_ ? " did not run in the calibration. Give one that takes the same path through the model."
                   : " has to be calibrated for these settings. Give `calibration` some clean inputs."));
}

const LayerAction& Injection::action_of(int index, const Layer& layer) {
  if (const auto known = planned_.find(index); known != planned_.end() && known->second.shape == layer.shape)
    return known->second.action;
  // No hash can tell whether these are the export's weights, so the caller's word is taken for it.
  const Shipped& shipped = setup_.config.shipped;
  const PointKey key = PointKey::of(
      setup_.config, {.sha256 = shipped.numbers ? shipped.numbers->model_sha256 : "", .layers = {layer}},
      false);
  LayerAction action =
      action_for(key, 0, layer, needs_calibration(key, 0) ? calibration_of(index, layer) : Calibration(),
                 std::make_shared<const std::vector<Count>>(key.broken));
  action.layer = index;
  return (planned_[index] = {layer.shape, std::move(action)}).action;
}

void Injection::count(const LiveReport& report) {
  counts_.resize(model_.info().layers.size());
  Counts& counts = counts_[report.layer];
  counts.samples += report.samples;
  counts.tally += report.found.tallies.front();
  counts.cost += cost_of(report.found.tallies.front(), report.shape, report.samples);
  counts.cost.detection.additions += report.own_operations;
}

}  // namespace abft
