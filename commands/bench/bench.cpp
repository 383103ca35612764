#include <fmt/format.h>

#include <numeric>

#include "commands/bench/contest.h"
#include "commands/bench/gemm_bench.h"
#include "commands/bench/peer.h"
#include "commands/commands.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/config/values.h"
#include "engine/data/numpy.h"
#include "engine/run/exploration.h"

namespace abft {
namespace {

constexpr int kRounds = 5;
constexpr double kMultiplyAddsPerPass = 1e11;
constexpr auto kPartNames =
    std::to_array<std::string_view>({"pass", "sweep", "ber", "edit", "threads", "gemm"});

std::size_t parse_part(std::string_view text) {
  return place_of_name(text, kPartNames, "a part of the benchmark");
}

void validate(const std::vector<float>& found, const std::vector<float>& expected) {
  const auto [lowest, highest] = std::ranges::minmax(expected);
  const auto close = [range = highest - lowest](float a, float b) {
    return std::fabs(a - b) <= 1e-3 * range;
  };
  if (!std::ranges::equal(found, expected, close))
    throw std::runtime_error("the graph's logits differ from LibTorch's");
}

// Whole batches, so that no contender is charged for padding.
Index samples_to_time(const Setup& setup, const Subject& subject) {
  const Index batch = subject.info().batch;
  const double work = kMultiplyAddsPerPass * (subject.info().device == Device::cuda ? 20 : 1);
  const Index wanted = setup.selection.samples.value_or(
      std::max<Index>(std::llround(work / subject.info().multiply_adds()), 8));
  if (subject.data->size < batch)
    throw InputError(
        fmt::format("{}: has too few samples to time. Give at least {}.", subject.data->name, batch));
  return std::max(std::min(wanted, subject.data->size) / batch, Index{1}) * batch;
}

class Bench {
 public:
  Bench(Setup setup, const Monitor& monitor)
      : monitor_(monitor),
        subject_(open_subject(setup, monitor)),
        model_(subject_.info()),
        config_(setup.config),
        samples_(samples_to_time(setup, subject_)),
        evaluator_(subject_, {.samples = samples_}, {.threads = setup.threads}) {
    json = {{"images", samples_}, {"threads", evaluator_.threads()}, {"batch", model_.batch}};
    evaluator_.advance(std::vector<Request>{{config_, true}}, Index{model_.batch} * evaluator_.threads(),
                       monitor);
    evaluator_.advance(
        sweep_requests(config_, model_, ber_grid(config_, model_), std::array{std::optional<Method>()}), 1,
        monitor);
    add("first_curve_seconds", "Opening to the first curve, without the window", since_opening_.seconds(),
        "{:.2f} s");
    std::vector<Index> indices(model_.batch);
    for (Index first = 0; first < samples_; first += model_.batch) {
      std::iota(indices.begin(), indices.end(), first);
      inputs_.push_back(subject_.prepare(indices, 0));
    }
    validate(logits_of(inputs_.front()), subject_.model->run_baseline(inputs_.front(), Baseline::eager));
  }

  void start_peer(const std::string& command) {
    if (model_.lengths_vary())
      throw InputError("--peer: takes samples of one length. Leave it out for a classifier of texts.");
    std::vector<float> pixels;
    for (const Activations& input : inputs_)
      std::ranges::copy(subject_.model->pixels_of(input), std::back_inserter(pixels));
    OrderedJson job = model_json(model_);
    job.update({{"threads", evaluator_.threads()},
                {"device", name_of(model_.device)},
                {"flips", flips_per_ber(config_, model_) * config_.highest_ber(model_.layer_names())}});
    monitor_.report("Starting the peer");
    peer_.emplace(command, std::map<std::string, std::string>{
                               {"job.json", json_text(job)},
                               {"images.npy", to_npy(pixels, {model_.input.values()})},
                               {"logits.npy", to_npy(logits_of(inputs_.front()), {model_.outputs})}});
    peers_passes_ = peer_->passes().get<decltype(peers_passes_)>();
  }

  void time_passes() {
    const auto over_batches = [&](const std::function<void(const Activations&)>& run) {
      return timed([=, this] {
        parallel_for(std::ssize(inputs_), evaluator_.threads(), [&](Index batch) { run(inputs_[batch]); });
      });
    };
    const auto baseline = [&](Baseline kind) {
      validate(subject_.model->run_baseline(inputs_.front(), kind), logits_of(inputs_.front()));
      return over_batches(
          [this, kind](const Activations& input) { subject_.model->run_baseline(input, kind); });
    };
    std::map<std::string, Timed> contenders{
        {"libtorch", baseline(Baseline::eager)},
        {"libtorch_channels_last", baseline(Baseline::channels_last)},
        {"clean", over_batches([this](const Activations& input) { clean(input); })},
        {"faulty", faulty_pass(evaluator_, config_)}};
    std::map<std::string, std::string> titles = peers_passes_;
    titles.insert({{"libtorch", "LibTorch, clean"},
                   {"libtorch_channels_last", "LibTorch, clean, channels last"},
                   {"clean", "our graph, clean"}});
    for (const auto& pass : peers_passes_) contenders[pass.first] = peers(pass.first);
    const std::map<std::string, double> seconds = contest(contenders, kRounds, monitor_);
    rows.push_back({"One pass, " + conditions_text(config_, model_), speed_text(seconds.at("faulty"))});
    for (const auto& [name, own] : seconds) {
      const double rate = static_cast<double>(samples_) / own;
      json["passes"][name] = {{"images_per_second", rate}, {"faulty_ratio", own / seconds.at("faulty")}};
      if (name != "faulty")
        rows.push_back({fmt::format("  against {} ({})", titles[name], speed_text(own)),
                        fmt::format("{:.2f}×", own / seconds.at("faulty"))});
    }
  }

  void time_sweep() {
    std::vector<double> bers;
    for (int step = -22; step <= -14; ++step) bers.push_back(half_decade(step));
    const std::vector<std::optional<Method>> methods(kPaperMethods.begin(), kPaperMethods.end());
    const Index for_all_threads = Index{model_.batch} * evaluator_.threads();
    const Index some =
        std::min(std::max<Index>(samples_ / 4 / for_all_threads, 2) * for_all_threads, samples_);
    // A new evaluator each time, so that its clean run and its preprocessing count.
    const auto sweep = [&] {
      Evaluator(subject_, {.samples = some}, {evaluator_.threads()})
          .advance(sweep_requests(config_, model_, bers, methods), some);
    };
    const bool has_mrfi = peers_passes_.contains("mrfi");
    const std::string rival = has_mrfi ? "mrfi" : peers_passes_.contains("hooked") ? "hooked" : "";
    const auto seconds = contest(
        {{"sweep", timed(sweep)}, {"pass", rival.empty() ? faulty_pass(evaluator_, config_) : peers(rival)}},
        model_.text ? 1 : 3, monitor_);
    add("sweep_against_" + (rival.empty() ? "passes" : rival),
        fmt::format("Five methods × nine BERs, against 45 {} passes", has_mrfi        ? "MRFI"
                                                                      : rival.empty() ? "single"
                                                                                      : rival),
        45 * seconds.at("pass") * static_cast<double>(some) / static_cast<double>(samples_) /
            seconds.at("sweep"));
  }

  void time_high_ber() {
    const auto at = [&](double ber) {
      return faulty_pass(evaluator_, config_.with_highest_ber(ber, model_.layer_names()));
    };
    const auto seconds = contest({{"low", at(1e-8)}, {"high", at(1e-6)}}, kRounds, monitor_);
    add("high_ber_time", "Time of a pass at BER 1e-6, against 1e-8", seconds.at("high") / seconds.at("low"));
  }

  // The first layer that starts in the last quarter of the work is the slowest to edit.
  void time_edit() {
    std::size_t layer = 0;
    for (double before = 0; before < 0.75 * model_.multiply_adds() && layer + 1 < model_.layers.size();
         ++layer)
      before += model_.layers[layer].multiply_adds();
    Config config = config_;
    const auto in_focus = [&] { evaluator_.advance(std::vector<Request>{{config, true}}, samples_); };
    const auto edit = [&] {
      config.override_with(model_.layers[layer].name, Field::ber,
                           exact_text(config.settings_of(model_.layers[layer].name).ber * 0.999 + 1e-20));
      in_focus();
    };
    const auto all_anew = [&] {
      ++config.seed;
      in_focus();
    };
    const auto seconds = contest({{"all", timed(all_anew)}, {"edit", timed(edit)}}, kRounds, monitor_);
    add("edit_speedup", "Editing " + model_.layers[layer].name + ", against a full pass",
        seconds.at("all") / seconds.at("edit"));
    const Config seen = config;
    edit();
    const Count before = evaluator_.layers_run();
    config = seen;
    in_focus();
    add("layers_rerun_on_return", "Layers rerun on returning to settings already seen",
        static_cast<double>(evaluator_.layers_run() - before), "{:.0f}");
  }

  void time_threads() {
    if (evaluator_.threads() == 1) return;
    Evaluator alone(subject_, {.samples = samples_}, {.threads = 1});
    const auto seconds = contest(
        {{"one", faulty_pass(alone, config_)}, {"all", faulty_pass(evaluator_, config_)}}, kRounds, monitor_);
    add("thread_speedup", fmt::format("{} threads against 1", evaluator_.threads()),
        seconds.at("one") / seconds.at("all"));
  }

  void time_gemms() {
    const int smallest = model_.device == Device::cuda ? 2048 : 1024;
    for (const int side : {smallest, 2 * smallest, 4 * smallest}) {
      const GemmTiming timing = time_protected_gemm(side, model_.device, monitor_);
      add(fmt::format("gemm_{}_percent_slower", side),
          fmt::format("Protected GEMM of {}³, against the library's ({:.0f} GFLOP/s)", side,
                      2e-9 * std::pow(side, 3) / timing.gemm_seconds),
          100 * timing.slowdown, "{:.1f}% slower");
    }
  }

  std::string heading() const {
    return fmt::format("{}\n{} thread(s), batches of {}, medians", heading_of(evaluator_.run_info()),
                       evaluator_.threads(), model_.batch);
  }

  OrderedJson json;
  std::vector<Row> rows;

 private:
  void add(const std::string& key, const std::string& title, double value, const char* form = "{:.2f}×") {
    json["figures"][key] = value;
    rows.push_back({title, fmt::format(fmt::runtime(form), value)});
  }

  std::vector<float> clean(const Activations& input) const {
    return subject_.model->run({.from = input, .samples = {0, model_.batch}}).logits;
  }
  std::vector<float> logits_of(const Activations& input) const {
    return subject_.model->run({.from = input, .samples = {0, model_.batch}, .keep_whole_logits = true})
        .logits;
  }
  std::string speed_text(double seconds) const {
    const double rate = static_cast<double>(samples_) / seconds;
    return model_.predicts_tokens() ? fmt::format("{:.0f} tokens/s", rate * model_.input.width)
                                    : fmt::format("{:.1f} {}/s", rate, subject_.task->info().samples);
  }
  Timed peers(const std::string& pass) {
    return [this, pass] { return peer_ ? peer_->seconds_of(pass) : 0; };
  }

  // With a new seed each time, or the evaluator would answer from memory.
  Timed faulty_pass(Evaluator& evaluator, Config config) {
    return timed([this, &evaluator, config]() mutable {
      config.seed = ++seed_;
      evaluator.evaluate(config);
    });
  }

  Stopwatch since_opening_;
  const Monitor& monitor_;
  Subject subject_;
  const ModelInfo& model_;
  Config config_;
  Index samples_;
  Evaluator evaluator_;
  std::uint64_t seed_ = config_.seed + 1000;
  std::vector<Activations> inputs_;
  std::optional<Peer> peer_;
  std::map<std::string, std::string> peers_passes_;
};

}  // namespace

void run_bench(const Invocation& invocation) {
  const Options& options = invocation.options;
  const std::vector<std::size_t> parts =
      options.list("parts", fmt::format("{}", fmt::join(kPartNames, ",")), parse_part);
  ProgressBar progress(invocation.monitor);
  const Monitor monitor = progress.monitor();
  Bench bench(options.setup(), monitor);
  if (const auto command = options.given("peer")) bench.start_peer(*command);
  constexpr std::array kSteps{&Bench::time_passes, &Bench::time_sweep,   &Bench::time_high_ber,
                              &Bench::time_edit,   &Bench::time_threads, &Bench::time_gemms};
  for (const std::size_t part : parts) (bench.*kSteps.at(part))();
  progress.clear();
  if (invocation.json) return invocation.emit(bench.json);
  fmt::print("{}\n\n", bench.heading());
  print_table(bench.rows);
}

}  // namespace abft
