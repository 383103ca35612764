#include "engine/run/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/model/product_memory.h"
#include "engine/run/schedule.h"

namespace abft {
namespace {

constexpr std::size_t kVulnerabilitiesKept = 64;
constexpr std::size_t kFewestPointsToShare = 3;  // Besides the clean run.
constexpr std::size_t kResultBytes = 256 << 20;

Selection within_data(Selection selection, const Subject& subject) {
  const Index all = subject.task->samples();
  if (selection.skip >= all) {
    throw InputError(fmt::format("--skip: {} leaves none of the {} {} in {}. Skip fewer.", selection.skip,
                                 all, subject.task->info().samples, printable(subject.data->name)));
  }
  selection.samples = std::min(selection.samples.value_or(all), all - selection.skip);
  return selection;
}

// A long window's logits come out of the same budget.
std::size_t bytes_for_products(const MemoryBudget& budget, const ModelInfo& model, std::size_t threads) {
  const std::size_t logits = model.predicts_tokens() ? 3 * sizeof(float) * model.outputs * threads / 2 : 0;
  return budget.products - std::min(budget.products, logits);
}

}  // namespace

void Evaluator::check_answers_fit() const {
  constexpr Index kMostNumbers = Index{1} << 30;
  const Index most =
      kMostNumbers / (options_.keep_whole_logits ? subject_.info().outputs : subject_.task->answer_size());
  if (selection_.samples > most)
    throw InputError(
        fmt::format("The outputs of {} samples would take over 4 GiB. Give --samples {} or fewer.",
                    selection_.samples.value_or(0), most));
}

int EvaluatorOptions::threads_on_host() const { return threads > 0 ? threads : available_threads(); }

Evaluator::Evaluator(Subject subject, const Selection& selection, const EvaluatorOptions& options)
    : subject_(std::move(subject)),
      selection_(within_data(selection, subject_)),
      options_(options),
      threads_(passes_at_once(subject_.info(), options.threads_on_host())),
      runner_(subject_, selection_.skip, selection_.samples.value_or(0), options.memory,
              subject_.info().device == Device::cuda ? options.threads_on_host() : 1) {}

PointKey Evaluator::Keys::of(Stratum stratum) const {
  PointKey key = plain;
  key.stratum = stratum;
  key.in_detail = false;
  key.trials = stratum == Stratum::faulty ? trials_with_faults(plain.trials) : 1;
  return key;
}

// A margin is an absolute one, which plain sampling reaches at once where faults are rare.
Evaluator::Keys Evaluator::keys_of(const Request& request) const {
  Keys keys{PointKey::of(request.config, subject_.info(), request.in_detail)};
  keys.plain.trials = request.trials.value_or(selection_.trials);
  if (options_.strata && selection_.margin == 0)
    keys.chance_of_fault = keys.plain.chance_of_rare_fault(subject_.info());
  return keys;
}

StratifiedSums Evaluator::sums_of(const Keys& keys) const {
  return {points_.at(keys.sampled()).totals.sums,
          keys.chance_of_fault > 0 ? points_.at(keys.of(Stratum::fault_free)).totals.sums : Sums(),
          keys.chance_of_fault};
}

Evaluator::Point& Evaluator::point_for(PointKey key) {
  auto found = points_.find(key);
  if (found == points_.end()) {
    Point point{{std::make_shared<const PointKey>(key), {}},
                Totals(subject_, key.trials, key.is_clean ? 0 : selection_.margin, compares_logits()),
                {selection_.skip, subject_.task->answer_size()}};
    point.plan.keep_logits = options_.keep_logits;
    point.plan.keep_whole_logits = options_.keep_whole_logits;
    if (options_.keep_losses) point.totals.losses.emplace();
    found = points_.emplace(std::move(key), std::move(point)).first;
  }
  found->second.last_used = calls_;
  return found->second;
}

void Evaluator::forget_old_points() {
  const std::size_t layers = subject_.info().layers.size();
  std::size_t bytes = 0;
  // A language model's action in int8 has a scale for each of some hundred thousand channels.
  std::size_t scales = 0;
  for (const Layer& layer : subject_.info().layers) scales += sizeof(double) * layer.shape.m;
  for (const auto& [key, point] : points_)
    bytes += (key.layers.front().format.is_quantised() ? scales : 0) + point.totals.logits().size_bytes() +
             layers * (2 * sizeof(EffectiveSettings) + sizeof(LayerAction) + sizeof(Tally) +
                       (key.in_detail ? sizeof(Survey) : 0));
  if (bytes <= kResultBytes) return;
  const Count oldest = std::ranges::min_element(points_, {}, [](const auto& entry) {
                         return entry.second.last_used;
                       })->second.last_used;
  std::erase_if(points_,
                [&](const auto& entry) { return entry.second.last_used < oldest + (calls_ - oldest) / 2; });
}

std::set<Calibrator::Key> Evaluator::needs_of(std::span<const Request> requests) const {
  std::set<Calibrator::Key> needed;
  for (const Request& request : requests)
    add_needs(needed, PointKey::of(request.config, subject_.info(), request.in_detail), subject_.info());
  return needed;
}

void Evaluator::calibrate_for(std::span<const Request> requests, const Monitor& monitor) const {
  subject_.calibrator->ensure(subject_, needs_of(requests), threads_, monitor);
}

bool Evaluator::is_calibrated_for(const Request& request) const {
  return subject_.calibrator->knows(needs_of({&request, 1}));
}

Evaluator& Evaluator::rough() {
  if (rough_) return *rough_;
  Subject subject = subject_;
  subject.calibrator = std::make_shared<Calibrator>(Calibrator::kRoughSamples);
  rough_ = std::make_unique<Evaluator>(
      std::move(subject), Selection{selection_.skip, 1},
      EvaluatorOptions{.threads = options_.threads, .shortcuts = false, .strata = false});
  return *rough_;
}

void Evaluator::plan(std::span<Point*> points, const Monitor& monitor) {
  for (Point* point : points) {
    if (point->plan.actions.empty())
      point->plan.actions = actions_for(*point->plan.key, subject_, threads_, monitor);
  }
  // Points that meet the same faults follow each other, and so find each other's products.
  const ModelInfo& model = subject_.info();
  const auto draws = [&](const Point* point) { return draws_per_sample(point->plan.actions, model); };
  std::ranges::stable_sort(points.subspan(1), {}, draws);
  for (std::size_t index = 0; index < points.size(); ++index) {
    Plan& plan = points[index]->plan;
    // An inference with one fault is the clean one up to that fault, and mostly after it too.
    const bool serves_single_faults = index == 0 && std::ranges::any_of(points, [](const Point* point) {
                                        return point->plan.key->stratum == Stratum::faulty;
                                      });
    plan.remembered_layers =
        options_.shortcuts && serves_single_faults ? static_cast<int>(plan.actions.size()) : 0;
    if (serves_single_faults) continue;
    if (!options_.shortcuts || points.size() <= kFewestPointsToShare || index + 1 == points.size()) continue;
    plan.remembered_layers = draws(points[index + 1]) == draws(points[index])
                                 ? static_cast<int>(plan.actions.size())
                                 : layers_before_many_faults(points[index + 1]->plan.actions, model);
  }
  points[0]->plan.clean = nullptr;
  auto clean = std::make_shared<Plan>(points[0]->plan);
  for (LayerAction& action : clean->actions) action.surveying = Surveying::gemms;
  clean->record_expectation = compares_logits();
  for (Point* point : points.subspan(1)) {
    point->plan.skips_samples = options_.shortcuts && leaves_samples_alone(point->plan.actions, model);
    if (point->plan.skips_samples || compares_logits()) point->plan.clean = points[0]->plan.clean = clean;
  }
}

PassResult Evaluator::run_clean(const Plan& plan, Index batch, const Monitor& monitor,
                                ProductMemory* memory) {
  const auto in_fp32 = [&] {
    if (!options_.fp32_answers) return subject_.model->run(runner_.start(batch, monitor)).answers;
    const auto start_of = [&](Index which) {
      return options_.fp32_answers->begin() + runner_.samples_before(which) * subject_.task->answer_size();
    };
    return std::vector(start_of(batch), start_of(batch + 1));
  };
  // Faulty passes that are to share its products need it to run.
  if (options_.fp32_answers && plan.key->is_all_fp32() && plan.remembered_layers == 0)
    return {.answers = in_fp32(), .tallies = std::vector<Tally>(plan.actions.size())};
  PassResult pass = runner_.run(plan, batch, 0, monitor, memory);
  if (!plan.key->is_all_fp32()) pass.fp32_answers = in_fp32();
  pass.logits = std::vector<float>();
  return pass;
}

// Batch by batch, so that each sample is decoded once for all points. The clean run is the first point.
void Evaluator::run(std::span<Point* const> points, Index batches, const Monitor& monitor) {
  const Index first = std::ranges::min(points, {}, [](const Point* point) {
                        return std::pair(point->totals.met_margin(), point->totals.batches());
                      })->totals.batches();
  Reference& reference = points[0]->reference;
  const auto met_margin = [](const Point* point) { return point->totals.met_margin(); };
  const auto trials_of = [](const Point* point) { return point->plan.key->trials; };
  const Schedule schedule{first, batches, trials_of(std::ranges::max(points, {}, trials_of)),
                          std::ssize(points), threads_};
  const auto samples_scored_by_all = [](std::span<Point* const> all) {
    Index fewest = all[0]->totals.sums.samples();
    for (const Point* point : all)
      fewest = point->totals.met_margin() ? fewest : std::min(fewest, point->totals.sums.samples());
    return fewest;
  };
  const bool shares = points[0]->plan.remembered_layers > 0;
  struct Underway {
    ProductMemory memory;
    Index passes_done = 0;
    explicit Underway(std::size_t bytes) : memory(bytes) {}
  };
  std::mutex mutex;
  std::map<Index, Underway> underway;
  Index done = 0;
  std::vector<double> busy(points.size());
  const Stopwatch whole;
  parallel_for(schedule.size(), threads_, [&](Index item) {
    const auto [batch, trial, which] = schedule[item];
    Point& point = *points[which];
    std::unique_lock lock(mutex);
    Underway& its = underway
                        .try_emplace(batch, bytes_for_products(options_.memory, subject_.info(), threads_) /
                                                schedule.side_by_side())
                        .first->second;
    if (!point.totals.has(batch, trial) && !std::ranges::all_of(points.subspan(1), met_margin)) {
      lock.unlock();
      const Stopwatch watch;
      ProductMemory* memory = shares ? &its.memory : nullptr;
      PassResult pass = which == 0 ? run_clean(point.plan, batch, monitor, memory)
                                   : runner_.run(point.plan, batch, trial, monitor, memory);
      lock.lock();
      busy[which] += watch.seconds();
      point.totals.add(batch, trial, std::move(pass));
      for (Point* waiting : which == 0 ? points : points.subspan(which, 1))
        waiting->totals.settle(reference, waiting == points[0]);
      if (options_.is_single_pass) reference.forget_before(samples_scored_by_all(points));
    }
    if (++its.passes_done == schedule.passes_per_batch()) {
      products_shared_ += its.memory.recalled();
      underway.erase(batch);  // A small node for each batch would pin the heap's large free blocks apart.
      runner_.release(batch);
    }
    monitor.report("Evaluating", ++done, schedule.size());
  });
  // Passes of all points run side by side, so each point gets its share of the time on the clock.
  const double all_busy = std::reduce(busy.begin(), busy.end());
  const double elapsed = whole.seconds();
  for (std::size_t which = 0; which < points.size() && all_busy > 0; ++which)
    points[which]->totals.sums.seconds += elapsed * busy[which] / all_busy;
}

Result Evaluator::result_of(const Keys& keys, const Config& config) const {
  const PointKey& key = keys.plain;
  Result result = sums_of(keys).result(config, subject_.info(), subject_.task->info(), key.trials);
  if (key.in_detail) points_.at(key).totals.add_details_to(result);
  result.first_predictions = points_.at(keys.sampled()).totals.first_predictions();
  for (int layer = 0; layer < std::ssize(result.layers); ++layer) {
    if (needs_calibration(key, layer))
      result.layers[layer].calibration = calibration_of(key, layer, subject_);
  }
  return result;
}

std::vector<Result> Evaluator::advance(std::span<const Request> requests, Index samples,
                                       const Monitor& monitor) {
  ++calls_;
  if (samples > 0 && (!options_.is_single_pass || options_.keep_logits)) check_answers_fit();
  std::map<PointKey, std::vector<Point*>> groups;  // Each starts with the clean run that the others share.
  const auto ask_for = [&](const PointKey& key) {
    Point& point = point_for(key);
    const PointKey clean = key.clean();
    std::vector<Point*>& group = groups[clean];
    if (group.empty()) group.push_back(&point_for(clean));
    if (std::ranges::count(group, &point) == 0) group.push_back(&point);
    point.totals.settle(group.front()->reference, false);
  };
  std::vector<Keys> asked;
  for (const Request& request : requests) {
    const Keys& keys = asked.emplace_back(keys_of(request));
    ask_for(keys.sampled());
    if (keys.chance_of_fault == 0) continue;
    ask_for(keys.of(Stratum::fault_free));
    if (request.in_detail || options_.keep_logits) ask_for(keys.plain);
  }
  forget_old_points();
  if (samples > 0) calibrate_for(requests, monitor);  // In one pass for all.
  for (auto& [clean, group] : groups) {
    if (samples == 0) break;
    plan(group, monitor);
    run(group, runner_.batches_for(samples), monitor);
  }
  std::vector<Result> results;
  results.reserve(requests.size());
  for (std::size_t index = 0; index < requests.size(); ++index)
    results.push_back(result_of(asked[index], requests[index].config));
  return results;
}

Result Evaluator::evaluate(const Config& config, const Monitor& monitor) {
  return advance(std::vector<Request>{{config}}, selection_.samples.value_or(0), monitor).front();
}

std::vector<Vulnerability::Cell> Evaluator::vulnerability(const Config& config, Index samples,
                                                          const Monitor& monitor) {
  const PointKey key = PointKey::of(config.with_all(Field::ber, "0"), subject_.info(), false);
  if (vulnerabilities_.size() >= kVulnerabilitiesKept && !vulnerabilities_.contains(key))
    vulnerabilities_.clear();
  Vulnerability& map = vulnerabilities_.try_emplace(key, key, subject_.info(), selection_).first->second;
  if (samples > 0) {
    map.advance({subject_, runner_, actions_for(key, subject_, threads_, monitor),
                 actions_for(key.clean(), subject_, threads_, monitor), threads_,
                 options_.shortcuts ? options_.memory.products : 0},
                runner_.batches_for(samples), monitor);
  }
  return map.cells();
}

std::vector<Calibration> Evaluator::calibrations(const Config& config, const Monitor& monitor) const {
  const PointKey key = PointKey::of(config, subject_.info(), false);
  std::set<Calibrator::Key> needed;
  add_needs(needed, key, subject_.info(), true);
  subject_.calibrator->ensure(subject_, needed, threads_, monitor);
  std::vector<Calibration> found;
  found.reserve(key.layers.size());
  for (int layer = 0; layer < std::ssize(key.layers); ++layer)
    found.push_back(calibration_of(key, layer, subject_));
  return found;
}

std::span<const float> Evaluator::logits_so_far(const Config& config) const {
  return points_.at(keys_of({config}).sampled()).totals.logits();
}

std::vector<float> Evaluator::logits(const Config& config) const {
  const std::span<const float> rows = points_.at(keys_of({config}).plain).totals.logits();
  std::vector<Index> order(points_.at(keys_of({config}).plain).totals.sums.samples());
  const Index width = std::ssize(rows) / std::max<Index>(std::ssize(order), 1);
  std::iota(order.begin(), order.end(), 0);
  const std::vector<Index>& listed = subject_.data->listed_order;
  if (!listed.empty())
    std::ranges::sort(order, {}, [&](Index sample) { return listed[selection_.skip + sample]; });
  std::vector<float> sorted;
  for (const Index sample : order)
    std::ranges::copy(rows.subspan(sample * width, width), std::back_inserter(sorted));
  return sorted;
}

std::vector<double> Evaluator::losses(const Config& config) const {
  const Keys keys = keys_of({config});
  const auto of = [&](const PointKey& key) {
    const std::optional<std::vector<float>>& kept = points_.at(key).totals.losses;
    return kept ? std::vector<double>(kept->begin(), kept->end()) : std::vector<double>();
  };
  std::vector<double> all = of(keys.sampled());
  if (keys.chance_of_fault == 0) return all;
  std::ranges::transform(
      of(keys.of(Stratum::fault_free)), all, all.begin(),
      [&](double quiet, double faulty) { return std::lerp(quiet, faulty, keys.chance_of_fault); });
  return all;
}

RunInfo Evaluator::run_info() const {
  return {subject_.info(),
          subject_.data->name,
          !subject_.task->labels().empty() || subject_.info().predicts_tokens(),
          selection_,
          subject_.notes,
          &subject_.task->info()};
}

void Evaluator::resume(const Config& config, const StratifiedSums& sums) {
  const Keys keys = keys_of({config});
  const Index batches = runner_.batches_for(sums.samples());
  point_for(keys.sampled()).totals.resume(sums.sampled, batches);
  if (keys.chance_of_fault > 0)
    point_for(keys.of(Stratum::fault_free))
        .totals.resume(sums.fault_free, runner_.batches_for(sums.fault_free.samples()));
  // Only the number of the clean run's samples matters from here on.
  Point& clean = point_for(keys.plain.clean());
  if (batches <= clean.totals.batches()) return;
  clean.totals.resume({.scores = {{sums.samples()}}}, batches);
  clean.reference.forget_before(sums.samples());
}

std::vector<Request> sweep_requests(const Config& config, const ModelInfo& model,
                                    std::span<const double> bers,
                                    std::span<const std::optional<Method>> methods) {
  const std::vector<std::string> names = model.layer_names();
  std::vector<Request> requests;
  for (const std::optional<Method>& method : methods) {
    const Config series = method ? config.for_curve_of(*method, names) : config;
    for (const double ber : bers) requests.push_back({series.with_highest_ber(ber, names)});
  }
  return requests;
}

}  // namespace abft
