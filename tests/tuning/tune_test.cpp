#include <fstream>

#include "engine/common/journal.h"
#include "engine/common/text.h"
#include "engine/results/report.h"
#include "engine/tune/account.h"
#include "engine/tune/cancellation.h"
#include "engine/tune/distortion.h"
#include "engine/tune/probe.h"
#include "engine/tune/study_file.h"
#include "engine/tune/tuning.h"
#include "engine/tune/vote.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::HasSubstr;

class Tuner : public testing::Test {
 protected:
  TuningJob job(const std::string& file, const Goal& goal = {.target = 0.02, .budget = 6}) const {
    return {{.defaults = {.ber = 1e-6}}, {.samples = 48}, goal, {}, [path = scratch.path(file)](auto&&) {
              return path;
            }};
  }

  static OrderedJson trials_of(const Tuned& tuned) {
    OrderedJson json;
    for (const Trial& trial : tuned.trials) json.push_back(to_json(trial));
    return json;
  }

  const Scratch scratch;
  const Subject subject = abft::Setup().open({});
  const ModelInfo& model = subject.info();
};

TEST_F(Tuner, ForecastsTheOverheadThatTheEngineCounts) {
  Evaluator study(subject, {.samples = 256});
  for (const Config& config :
       {Config{.defaults = {.ber = 1e-6}}, Config{1, {.ber = 1e-7, .format = NumberFormat::fixed(8, 8)}}}) {
    const std::vector<LayerProbe> probes = probe_layers(study, config, {});
    const LayerForecast forecast =
        forecast_layer(model.layers[2], probes[2], config, 2 * model.multiply_adds());
    for (const Choice& choice : {Choice{1, 1, 4}, Choice{8, 4, 16}, Choice{32, 1, 0}}) {
      const Result result = study.evaluate(with_choices(config, model.layer_names(), Choices(3, choice)));
      const Cost& cost = result.layers[2].cost;
      const Outlook& outlook = forecast[menu::nearest_to(choice)];
      EXPECT_NEAR(outlook.recovery * result.cost.gemm_operations / cost.recovery.total(), 1, 0.1);
      EXPECT_NEAR(outlook.detection * result.cost.gemm_operations / cost.detection.total(), 1, 1e-9);
    }
  }
}

TEST_F(Tuner, ForecastsTheThirdComputationsOfTwoRuns) {
  Evaluator study(subject, {.samples = 64});
  const Config config{.defaults = {.method = Method::dmr, .ber = 1e-5}};
  const LayerProbe probe = probe_layers(study, config, {})[2];
  const Outlook outlook = forecast_layer(model.layers[2], probe, config, 2 * model.multiply_adds()).front();
  const Result result = study.evaluate(config);
  EXPECT_NEAR(outlook.recovery * result.cost.gemm_operations / result.layers[2].cost.recovery.total(), 1,
              0.1);
}

TEST(Vote, LeavesWhatTheMedianOfThreeRunsDoes) {
  constexpr double kRate = 0.005;
  constexpr int kDraws = 4'000'000;
  const LayerProbe probe{
      .calibration = {.sigma = 2}, .errors = {{8, 0}, {-4, 0}, {2, 0}, {-100, 0}}, .change_per_error = 0.01};
  std::mt19937_64 random(probe.errors.size());
  const auto one_run = [&] {
    const auto drawn = static_cast<std::size_t>(std::uniform_real_distribution()(random) / kRate);
    return drawn < probe.errors.size() ? probe.errors[drawn].size / 2 : 0;
  };
  double distortion = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    std::array runs{one_run(), one_run(), one_run()};
    std::ranges::sort(runs);
    distortion += distortion_of(0.01 * runs[1] * runs[1]) / kDraws;
  }
  EXPECT_NEAR(vote_on(probe, kRate, 3).distortion / distortion, 1, 0.15);
  EXPECT_EQ(vote_on(probe, kRate, 3).recomputed, 0);
}

// Errors of 3σ, about 400 in each GEMM. Their sum mostly exceeds a floor of 5σ, which none does alone.
class HugeLayer : public testing::Test {
 protected:
  HugeLayer() {
    probe.calibration = {
        .sigma = 1, .peaks = {.gemm_deviation = 5 / Calibration::kFloorFactor}, .lowest = -2, .highest = 2};
    for (int flip = 0; flip < 1000; ++flip) probe.errors.push_back({flip % 2 == 0 ? 3.0F : -3.0F, 1.5F});
  }

  LayerForecast forecast() const {
    const Config config{.defaults = {.method = Method::guarded, .ber = 400 / (64.0 * layer.multiply_adds())}};
    return forecast_layer(layer, probe, config, 2 * layer.multiply_adds(), {.fields = {}});
  }

  const Layer layer{"head", "linear", GemmShape::plain(20'000, 64, 64)};
  LayerProbe probe{.flips = 1000, .change_per_error = 1e-6, .change_per_zero = 1e-9};
};

TEST_F(HugeLayer, ItsTilesAreForecastUnderTheirOwnFloor) {
  const LayerForecast outlooks = forecast();
  const double unchecked = outlooks[menu::kUnchecked].escaped;
  EXPECT_NEAR(unchecked, 400 * 9 * 1e-6 / 2, 1e-4);
  // The sum is normal with a deviation of 60σ, and so within the floor in 6% of GEMMs. Another 4% of the
  // errors cancel one in their tile.
  EXPECT_NEAR(outlooks[menu::nearest_to({0.5, 0.5, 16})].escaped / unchecked, 0.10, 0.03);
}

TEST_F(HugeLayer, ARangeThatIsWidenedForTheFirstColumnCatchesLess) {
  const int zeroing = menu::nearest_to({0, 0, 0, false, 1, Method::range, Uncorrectable::zero});
  EXPECT_EQ(forecast()[zeroing].escaped, 0);
  probe.calibration.first_column_reach = 2;
  EXPECT_NEAR(forecast()[zeroing].escaped, 400 * 9 * 1e-6 / 2, 1e-4);
}

TEST_F(HugeLayer, AUniformSettingOfOneTileGivesItTheLargestBlocks) {
  LayerForecast small(menu::kUnchecked + 1, {.recovery = 1, .escaped = 1});
  const int one_tile = menu::nearest_to({1, 1, 0});
  small[one_tile] = {};
  LayerForecast huge(small.size());
  huge[one_tile].open = false;
  const std::vector<Ladder> ladders = uniform_ladders(std::array{small, huge});
  EXPECT_TRUE(std::ranges::any_of(ladders, [](const Ladder& ladder) {
    return ladder.front().choices == Choices{{1, 1, 0}, {1, 1, 128}};
  }));
}

TEST(Cancellation, TwoErrorsThatCancelCostWhatTheLargerOvertakesBy) {
  // At this mean, a window with more than two errors is negligible. Half of all pairs cancel.
  const double mean = 0.05;
  const double pairs = mean * mean / 2 * std::exp(-mean);
  const std::vector<double> losses = loss_from_cancellation({{-132, 132}, mean, 0.5, 10}, std::array{1.0});
  EXPECT_NEAR(losses[0] / (pairs / 2 * (132 - 32) * 0.5 / 10), 1, 0.15);
  EXPECT_EQ(loss_from_cancellation({{132, 200}, mean, 0.5, 10}, std::array{1.0})[0], 0);
}

TEST_F(HugeLayer, AHeadMayNotHideItsHugeErrorsFromTheAlarm) {
  probe.is_head = true;
  probe.errors.clear();
  for (int flip = 0; flip < 1000; ++flip) {
    const float size = flip % 10 == 0 ? 1e30F : static_cast<float>(flip - 500) / 2;
    probe.errors.push_back({size, std::abs(size) / 1000});
  }
  LayerForecast outlooks = forecast();
  rule_out_rare_losses(outlooks, 0.005);
  EXPECT_FALSE(outlooks[menu::nearest_to({0.5, 0.5, 16, true, 1})].open);
  EXPECT_TRUE(outlooks[menu::nearest_to({0.5, 0.5, 16, true, 0})].open);
}

TEST(Optimiser, LearnsWhereTheForecastIsWrong) {
  // Four layers look alike, but errors in the first do 16 times the harm.
  LayerForecast forecast;
  for (int number = 0; number <= menu::kUnchecked; ++number) {
    const double t1 = menu::kT1.at(menu::steps_of(number)[0]);
    forecast.push_back({.recovery = 0.01 / t1, .escaped = 1e-4 * t1, .open = number < menu::kUnchecked});
  }
  Optimiser optimiser(std::vector(4, forecast), {});
  double best = 1;
  for (int trial = 0; trial < 30; ++trial) {
    const Choices choices = optimiser.ask();
    Observation seen{.samples = 1e5};
    for (int layer = 0; layer < 4; ++layer) {
      seen.recovery += 0.01 / choices[layer].t1;
      seen.loss = seen.distortion += (layer == 0 ? 16e-4 : 1e-4) * choices[layer].t1;
    }
    optimiser.tell(choices, seen);
    best = std::min(best, seen.recovery * seen.distortion);
  }
  // By Cauchy and Schwarz the product is at least (4 + 1 + 1 + 1)² · 1e-6. Uniform settings give 76e-6.
  EXPECT_LT(best, 1.05 * 49e-6);
}

TEST_F(Tuner, MeasuresTheWinnerOnOtherImagesWithOtherFaults) {
  const Tuned tuned = tune(subject, job("a.study"));
  const auto& [search, check, held_out] = tuned.split;
  EXPECT_EQ(search, (Selection{0, 48, 1}));
  EXPECT_EQ(check, (Selection{0, 480, 1}));
  EXPECT_EQ(held_out, (Selection{1520, 480, tuned.result.trials}));
  EXPECT_NE(tuned.result.config.seed, 1);
  EXPECT_TRUE(tuned.has_margin);
  EXPECT_EQ(Evaluator(subject, held_out).evaluate(tuned.result.config).measures[Role::drop].value,
            tuned.trials.back().drop.value);
  EXPECT_LE(check_of(tuned.trials, tuned.trials.back().choices)->overhead.value,
            best_of(tuned.trials, Stage::uniform, job("").goal)->overhead.value);
  for (const Layer& layer : model.layers)
    EXPECT_FALSE(tuned.result.config.settings_of(layer.name).t1.in_sigma);
}

TEST_F(Tuner, ResumesAfterAStopAndATornLineAsIfNeverStopped) {
  TuningJob stopped = job("b.study");
  std::stop_source stop;
  stopped.options.threads = 1;
  stopped.on_trials = [&](const Config& /*config*/, std::span<const Trial> trials) {
    if (trials.size() == 3) stop.request_stop();
  };
  EXPECT_THROW(tune(subject, stopped, {stop.get_token()}), Stopped);
  std::ofstream(scratch.path("b.study"), std::ios::app) << R"({"stage":"sea)";
  EXPECT_EQ(read_study(scratch.path("b.study")).trials.size(), 3);
  EXPECT_EQ(trials_of(tune(subject, job("b.study"))), trials_of(tune(subject, job("whole.study"))));
  EXPECT_THAT([&] { tune(subject, job("b.study", {.target = 0.03})); }, refuses("max_drop"));
}

TEST_F(Tuner, SaysWhenNoSettingMeetsTheTarget) {
  const TuningJob hopeless = job("c.study", {.target = 0.99, .limit = Limit::accuracy, .budget = 3});
  const Tuned tuned = tune(subject, hopeless);
  EXPECT_FALSE(tuned.has_margin);
  EXPECT_THAT(verdict_of(tuned.trials, hopeless.goal), HasSubstr("No setting meets"));
  EXPECT_LT(tuned.result.measures[Role::drop].value, 0.01);
}

TEST_F(Tuner, CutsHopelessTrialsShort) {
  TuningJob hopeless = job("d.study", {.held_out = 16, .budget = 1});
  hopeless.config.defaults = {Method::block_accurate, 2e-5};
  hopeless.selection.samples = 200;
  const std::vector<Trial> trials = tune(subject, hopeless).trials;
  const Trial& trial = *std::ranges::find(trials, Stage::search, &Trial::stage);
  EXPECT_TRUE(trial.cut_short);
  EXPECT_LT(trial.seen.samples, 200);
}

TEST_F(Tuner, LeavesLayersUncheckedOnlyWhenAllowed) {
  for (const bool allowed : {false, true}) {
    TuningJob calm =
        job(std::to_string(allowed), {.target = 0.05, .pins = {.may_leave_unchecked = allowed}, .budget = 4});
    calm.config.defaults.ber = 1e-10;
    EXPECT_EQ(std::ranges::count(tune(subject, calm).trials.back().choices, false, &Choice::checked) > 0,
              allowed);
  }
}

TEST_F(Tuner, PicksGuardedsRangesAndTurnsOffWhatItCanSpare) {
  TuningJob guarded = job("e.study");
  guarded.config.defaults = {.method = Method::guarded, .ber = 3e-7, .format = NumberFormat::fixed(8, 8)};
  const Tuned tuned = tune(subject, guarded);
  const Choices& choices = tuned.trials.back().choices;
  EXPECT_TRUE(std::ranges::none_of(choices, &Choice::is_unprotected));
  EXPECT_GT(std::ranges::count(choices, false, &Choice::checked), 0);
  EXPECT_TRUE(tuned.has_margin);
  EXPECT_LT(tuned.result.overhead.value,
            Evaluator(subject, {.samples = 48}).evaluate(guarded.config).overhead.value / 2);
  EXPECT_EQ(read_study(tuned.study).trials.back().choices, choices);
}

TEST_F(Tuner, WithFreeMethodsBeatsEveryUniformSettingThatPassesAndThePapersMethod) {
  TuningJob free = job("f.study", {.target = 0.02, .pins = {{}}, .budget = 16});
  free.config.defaults.format = NumberFormat::fixed(8, 8);
  free.selection.samples = 100;
  const Tuned tuned = tune(subject, free);
  EXPECT_TRUE(tuned.trials.back().meets_with_margin(free.goal));
  EXPECT_EQ(read_study(tuned.study).trials.back().choices, tuned.trials.back().choices);
  EXPECT_LT(tuned.result.overhead.value,
            best_of(tuned.trials, Stage::rival_check, free.goal)->overhead.value / 2);

  // These settings are written by hand, and so owe nothing to the tuner's forecast.
  Evaluator held_out(subject, tuned.split.held_out);
  int passed = 0;
  for (const char* action : {"zero", "clamp", "recompute"}) {
    for (const char* range : {"0.4", "0.6", "1"}) {
      const Result uniform = held_out.evaluate(free.config.with_method(Method::range)
                                                   .with_all(Field::uncorrectable, action)
                                                   .with_all(Field::range, range));
      if (uniform.measures[Role::drop].high > free.goal.target) continue;
      EXPECT_LT(tuned.result.overhead.value, 1.05 * uniform.overhead.value) << action << ' ' << range;
      ++passed;
    }
  }
  EXPECT_GT(passed, 0);
  for (const double ber : {1e-9, 1e-8, 1e-7})
    EXPECT_LE(held_out.evaluate(tuned.result.config.with_all(Field::ber, exact_text(ber)))
                  .measures[Role::drop]
                  .value,
              free.goal.target);
}

TEST_F(Tuner, KeepsARareSdcRateUnderItsLimit) {
  TuningJob rare = job("g.study", {.target = 1e-7, .limit = Limit::sdc_rate, .pins = {{}}, .budget = 6});
  rare.config.defaults.ber = 1e-13;
  rare.selection.samples = 100;
  const Tuned tuned = tune(subject, rare);
  EXPECT_LE(tuned.result.measures[Role::sdc_rate].high, 1e-7);
  EXPECT_GT(Evaluator(subject, tuned.split.held_out)
                .evaluate(rare.config.with_method(Method::none))
                .measures[Role::sdc_rate]
                .low,
            1e-7);
}

TEST_F(Tuner, GetsMoreAccuracyFromALargerOverheadAndKeepsWithinIt) {
  std::vector<double> drops;
  for (const double budget : {0.005, 0.3}) {
    TuningJob within =
        job(exact_text(budget), {.target = budget, .limit = Limit::overhead, .pins = {{}}, .budget = 6});
    within.config.defaults = {.ber = 2e-5, .format = NumberFormat::fixed(8, 8)};
    const Result result = tune(subject, within).result;
    EXPECT_LE(result.overhead.value, budget);
    drops.push_back(result.measures[Role::drop].value);
  }
  EXPECT_LT(drops[1], drops[0] - 0.1);
}

TEST_F(Tuner, TakesEveryFormatSiteAndMethod) {
  for (int number = 0; const std::string& site : info_of(Field::site).choices) {
    TuningJob any = job(site, {.held_out = 16, .budget = 2});
    any.selection.samples = 16;
    any.config = any.config.with_all(Field::site, site)
                     .with_all(Field::format, info_of(Field::format).choices.at(number));
    any.config.defaults.method =
        std::array{Method::range, Method::guarded, Method::block_approx}.at(number++ % 3);
    any.config.override_with("conv1", Field::method, "tmr");
    const Result result = tune(subject, any).result;
    EXPECT_GT(result.layers[0].cost.overhead(), 2) << site;
    for (const LayerResult& layer : result.layers) EXPECT_GT(layer.cost.overhead(), 0) << site;
  }
}

TEST(Choices, GoIntoAConfigWithoutMovingItsDefaults) {
  const std::vector<std::string> names{"a"};
  const LayerSettings defaults{
      .method = Method::guarded, .t1 = {2, true}, .block = 4, .stages = Stages::range};
  const Config tuned = with_choices({.defaults = {Method::guarded}}, names, {{1, 1, 8, true, 0.5}});
  const Config applied = with_defaults_of(defaults, tuned, names);
  EXPECT_EQ(applied.defaults, defaults);
  EXPECT_EQ(applied.settings_of("a"), tuned.settings_of("a"));
}

TEST(Choices, AreFoundAgainInTheMenu) {
  for (int number = 0; number <= menu::pages().back().unchecked(); ++number)
    ASSERT_EQ(menu::nearest_to(menu::choice_of(number)), number);
}

TEST(Journal, NeverTouchesAnotherFileNorOneInUse) {
  const Scratch scratch;
  const OrderedJson header{{"study", "test"}};
  const std::string notes = scratch.write("notes.txt", "my notes");
  EXPECT_THAT([&] { Journal(notes, header); }, refuses("is not a study"));
  EXPECT_EQ(read_text(notes, 1), "my notes");
  const Journal first(scratch.path("a.study"), header);
  EXPECT_THAT([&] { Journal(scratch.path("a.study"), header); }, refuses("in use"));
}

SavedStudy read_whole(const char* name) {
  const Path path = Path(ABFT_TESTS_DIR) / "unit" / name;
  SavedStudy study = read_study(path);
  std::vector<Json> saved = Journal::read(path);
  std::erase_if(saved, [](const Json& line) { return !line.contains("stage"); });
  std::vector<Json> written;
  written.reserve(saved.size());
  for (const Trial& trial : study.trials) written.emplace_back(to_json(trial));
  EXPECT_EQ(written, saved);
  return study;
}

TEST(StudyFile, OpensVersion1) {
  const SavedStudy study = read_whole("version-1.study");
  EXPECT_EQ(study.setup.model.name, "demo:cnn");
  EXPECT_EQ(study.setup.config.defaults.ber, 1e-7);
  EXPECT_EQ(study.setup.selection.samples, 32);
  EXPECT_EQ(study.goal.target, 0.02);
  EXPECT_EQ(study.goal.budget, 2);
  EXPECT_FALSE(study.goal.pins.frees_methods());
  EXPECT_EQ(study.revision, 1);
}

TEST(StudyFile, OpensVersion2) {
  const SavedStudy study = read_whole("version-2.study");
  EXPECT_EQ(study.goal.limit, Limit::sdc_rate);
  EXPECT_EQ(study.goal.target, 0.2);
  EXPECT_TRUE(study.goal.pins.frees_methods());
  EXPECT_TRUE(study.goal.pins.holds("conv1", Field::block));
  EXPECT_EQ(study.setup.config.defaults.block, 32);
}

}  // namespace
}  // namespace abft::test
