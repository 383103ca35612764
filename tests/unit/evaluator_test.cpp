#include "engine/results/report.h"
#include "engine/run/exploration.h"
#include "engine/run/schedule.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

const Config kFaulty{.defaults = {.ber = 1e-6}};

class Demo : public testing::TestWithParam<const char*> {
 protected:
  // All that a result says, but for the time.
  OrderedJson figures(const Evaluator& evaluator, Result result) const {
    result.seconds = 0;
    OrderedJson json = result_json(evaluator.run_info(), result);
    for (const Survey& survey : result.surveys)
      json["surveys"].push_back({survey.msd.finite, survey.rcsd.finite});
    return json;
  }

  static Result in_focus(Evaluator& evaluator, const Config& config) {
    return evaluator.advance(std::vector<Request>{{config, true}}, Selection::kMostSamples).front();
  }

  const Subject subject = abft::Setup{{GetParam()}}.open({});
  const std::vector<Layer>& layers = subject.info().layers;
};

TEST_P(Demo, IsAccurateAndRaisesNoFalseAlarms) {
  const Result result = Evaluator(subject, {}).evaluate({.defaults = {Method::block_accurate, 0}});
  EXPECT_EQ(result.samples, 2000);
  EXPECT_GE(result.measures[Role::quality].value, subject.info().source.name == "demo:cnn" ? 0.90 : 0.85);
  EXPECT_EQ(result.measures[Role::sdc_rate].value, 0);
  EXPECT_LT(10'000 * result.tally.alarms, result.tally.checked);
}

TEST_P(Demo, GivesTheSameOutputOnAnyNumberOfThreads) {
  Evaluator one(subject, {3, 100, 2}, {.threads = 1, .keep_logits = true});
  const OrderedJson expected = figures(one, one.evaluate(kFaulty));
  for (const int threads : {2, 5}) {
    Evaluator several(subject, {3, 100, 2}, {.threads = threads, .keep_logits = true});
    EXPECT_EQ(figures(several, several.evaluate(kFaulty)), expected);
    EXPECT_THAT(several.logits(kFaulty),
                testing::Pointwise(testing::NanSensitiveFloatEq(), one.logits(kFaulty)));
  }
  EXPECT_NE(figures(one, one.evaluate({.seed = 2, .defaults = kFaulty.defaults}))["flips"],
            expected["flips"]);
}

TEST_P(Demo, PartsOfTheDataAddUpToTheWhole) {
  Tally parts = Evaluator(subject, {0, 37}).evaluate(kFaulty).tally;
  parts += Evaluator(subject, {37, 63}).evaluate(kFaulty).tally;
  EXPECT_EQ(parts, Evaluator(subject, {0, 100}).evaluate(kFaulty).tally);
}

TEST_P(Demo, FlipsFollowEachLayersWorkWhateverTheMethod) {
  Evaluator evaluator(subject, {.samples = 200});
  const Result result = evaluator.evaluate(kFaulty);
  const Result unprotected = evaluator.evaluate(kFaulty.with_method(Method::none));
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const double expected = 1e-6 * 32 * 2 * layers[layer].multiply_adds() * 200;
    EXPECT_NEAR(static_cast<double>(result.layers[layer].tally.flips), expected, 4 * std::sqrt(expected))
        << layers[layer].name;
    EXPECT_EQ(result.layers[layer].tally.flips, unprotected.layers[layer].tally.flips);
  }
  EXPECT_GT(result.measures[Role::quality].low, unprotected.measures[Role::quality].high);
  EXPECT_EQ(unprotected.overhead.value, 0);
}

TEST_P(Demo, FaultsInOneLayerLeaveEarlierLayersBitIdentical) {
  constexpr int kHit = 4;
  std::vector<LayerAction> actions;
  actions.reserve(layers.size());
  for (int layer = 0; layer < std::ssize(layers); ++layer)
    actions.push_back({.layer = layer, .moments = true});
  const Pass pass{
      .from = subject.prepare(std::vector<Index>{0, 1, 2}, 0), .samples = {0, 3}, .actions = actions};
  const PassResult clean = subject.model->run(pass);
  actions[kHit].faults = {1e-4, NumberFormat::fixed(8, 8)};
  const PassResult faulty = subject.model->run(pass);
  // Moments are taken before a layer's own faults.
  for (int layer = 0; layer < std::ssize(layers); ++layer)
    EXPECT_EQ(clean.moments[layer].squares == faulty.moments[layer].squares, layer <= kHit) << layer;
}

TEST_P(Demo, AnEditRerunsOnlyWhatFollowsAndChangesNoFigure) {
  Evaluator evaluator(subject, {.samples = 64});
  in_focus(evaluator, kFaulty);
  Config edited = kFaulty;
  for (const std::size_t layer : {layers.size() - 2, layers.size() / 2 + 1, layers.size() - 1}) {
    edited.override_with(layers[layer].name, Field::t1, "0.01");
    const Count before = evaluator.layers_run();
    const Result resumed = in_focus(evaluator, edited);
    EXPECT_LT(evaluator.layers_run() - before, 3 * layers.size());
    Evaluator fresh(subject, {.samples = 64}, {.memory = {0, 0}});
    EXPECT_EQ(figures(evaluator, resumed), figures(fresh, in_focus(fresh, edited)));
  }
}

TEST_P(Demo, ImagesWithoutAFaultAreSkippedAndNoFigureChanges) {
  Evaluator quick(subject, {3, 200, 2}, {.keep_logits = true});
  Evaluator plain(subject, {3, 200, 2}, {.keep_logits = true, .shortcuts = false});
  for (const Method method : kMethods) {
    for (const double flips : {0.02, 1.0}) {
      Config config =
          kFaulty.with_method(method).with_all(Field::format, method == Method::approx ? "int8" : "fp32");
      config.defaults.ber = flips / 64 / subject.info().multiply_adds();
      EXPECT_EQ(figures(quick, quick.evaluate(config)), figures(plain, plain.evaluate(config)));
      EXPECT_THAT(quick.logits(config),
                  testing::Pointwise(testing::NanSensitiveFloatNear(0), plain.logits(config)));
    }
  }
  EXPECT_LT(quick.layers_run(), 0.9 * static_cast<double>(plain.layers_run()));
}

TEST_P(Demo, TheSweepsPointsShareProductsAndNoFigureChanges) {
  const double per_flip = 1.0 / 64 / subject.info().multiply_adds();
  const std::vector<std::optional<Method>> methods(kMethods.begin(), kMethods.end());
  std::vector<Request> requests = sweep_requests(
      kFaulty, subject.info(), std::array{0.5 * per_flip, 5 * per_flip, 50 * per_flip}, methods);
  requests.push_back({requests.front().config.with_all(Field::site, "inputs").with_all(Field::ber, "1e-6")});
  Evaluator plain(subject, {3, 70, 2}, {.keep_logits = true, .shortcuts = false});
  const std::vector<Result> expected = plain.advance(requests, 70);
  EXPECT_EQ(plain.products_shared(), 0);
  for (const int threads : {1, 3, 8}) {
    Evaluator quick(subject, {3, 70, 2}, {.threads = threads, .keep_logits = true});
    for (std::size_t index = 0; const Result& result : quick.advance(requests, 70)) {
      EXPECT_EQ(figures(quick, result), figures(plain, expected[index++]));
      EXPECT_THAT(quick.logits(result.config),
                  testing::Pointwise(testing::NanSensitiveFloatNear(0), plain.logits(result.config)));
    }
    EXPECT_GT(quick.products_shared(), 70 * requests.size() / 2);
  }
}

TEST(Schedule, HasEachPassOnce) {
  for (const int threads : {1, 2, 3, 16}) {
    const Schedule schedule{4, 11, 2, 3, threads};
    std::set<std::tuple<Index, int, Index>> passes;
    for (Index item = 0; item < schedule.size(); ++item) {
      const auto [batch, trial, point] = schedule[item];
      if (batch >= 4 && batch < 11 && trial < 2 && point < 3) passes.emplace(batch, trial, point);
    }
    EXPECT_EQ(schedule.size(), 7 * 2 * 3);
    EXPECT_EQ(passes.size(), 7 * 2 * 3);
  }
}

TEST_P(Demo, SettingsThatDoNotMatterRerunNothing) {
  Evaluator evaluator(subject, {.samples = 32});
  Config config = kFaulty.with_method(Method::accurate);
  evaluator.evaluate(config);
  const Count before = evaluator.layers_run();
  config.defaults.t1 = {3, false};
  config.defaults.block = 4;
  EXPECT_EQ(evaluator.evaluate(config).samples, 32);
  EXPECT_EQ(evaluator.layers_run(), before);
}

TEST_P(Demo, AStoppedRunGoesOnToTheSameResult) {
  Evaluator whole(subject, {.samples = 160, .trials = 2});
  Evaluator interrupted(subject, {.samples = 160, .trials = 2});
  std::stop_source source;
  const Monitor stopping{source.get_token(),
                         [&](std::string_view task, std::uint64_t done, std::uint64_t total) {
                           if (task == "Evaluating" && 3 * done > total) source.request_stop();
                         }};
  EXPECT_THROW(interrupted.evaluate(kFaulty, stopping), Stopped);
  EXPECT_EQ(figures(interrupted, interrupted.evaluate(kFaulty)), figures(whole, whole.evaluate(kFaulty)));
}

TEST_P(Demo, ExplorationStartsWithTheCurrentPointAndEndsComplete) {
  Evaluator evaluator(subject, {.samples = 20});
  std::vector<Snapshot> seen;
  explore(evaluator, Config(), {Over::ber, {kMethods.begin(), kMethods.end()}}, {},
          [&](const Snapshot& snapshot) { seen.push_back(snapshot); });
  EXPECT_GT(seen.at(1).current.samples, 0);
  EXPECT_EQ(seen.at(1).curves.front().samples(), 0);
  EXPECT_EQ(seen.back().progress(), 1);
  EXPECT_EQ(seen.back().curves.size(), kMethods.size());
  EXPECT_EQ(seen.back().current.tally, Evaluator(subject, {.samples = 20}).evaluate({}).tally);
}

TEST_P(Demo, AFirstLookAndAStoppedCalibrationChangeNoFigure) {
  const abft::Setup setup{subject.info().source};
  Evaluator evaluator(setup.open({}), {.samples = 20}, {.threads = 1});
  EXPECT_EQ(evaluator.rough().evaluate(kFaulty).samples, 1);
  EXPECT_FALSE(evaluator.is_calibrated_for({kFaulty}));
  std::stop_source stop;
  const auto halfway = [&](std::string_view /*task*/, std::uint64_t done, std::uint64_t /*total*/) {
    if (done >= Calibrator::kSamples / 2) stop.request_stop();
  };
  EXPECT_THROW(evaluator.evaluate(kFaulty, {stop.get_token(), halfway}), Stopped);
  Evaluator plain(setup.open({}), {.samples = 20});
  EXPECT_EQ(figures(evaluator, evaluator.evaluate(kFaulty)), figures(plain, plain.evaluate(kFaulty)));
}

TEST_P(Demo, EachFormatHasItsOwnCleanRunAndASoundFloor) {
  Evaluator evaluator(subject, {.samples = 500});
  for (const char* format : {"bf16", "fp16", "tf32", "int8"}) {
    Config config = Config{.defaults = {Method::block_accurate, 0}}.with_all(Field::format, format);
    config.override_with(layers[0].name, Field::format, "fp32");
    const Result result = evaluator.evaluate(config);
    EXPECT_EQ(result.measures[Role::sdc_rate].value, 0) << format;
    EXPECT_NEAR(result.measures[Role::quality].value,
                evaluator.evaluate({.defaults = {Method::none, 0}}).measures[Role::quality].value, 0.02)
        << format;
    EXPECT_LT(10'000 * result.tally.alarms, result.tally.checked) << format;
    for (const LayerResult& layer : std::span(result.layers).subspan(1)) {
      const Calibration calibration = layer.calibration.value_or(Calibration());
      EXPECT_LE(calibration.line_floor(), format == std::string("int8") ? 0 : 1e-3 * calibration.sigma)
          << format;
    }
  }
}

TEST_P(Demo, EachSiteGetsTheFlipsThatItsBitsExpect) {
  Evaluator evaluator(subject, {.samples = 64});
  for (const std::string& site : info_of(Field::site).choices) {
    const Config config = kFaulty.with_all(Field::site, site)
                              .with_all(Field::ber, "2e-5")
                              .with_all(Field::format, "fp16")
                              .with_all(Field::bits, "exponent");
    double expected = 0;
    for (const Layer& layer : layers) {
      const GemmShape& shape = layer.shape;
      const double weights = 5.0 * shape.m * shape.k() * shape.gemms;
      const double inputs = 5.0 * shape.channels * shape.vertical.size * shape.horizontal.size * shape.gemms;
      expected += 64 * 2e-5 *
                  (site == "weights"  ? (shape.fixed_weight ? weights : 0)
                   : site == "inputs" ? inputs + (shape.fixed_weight ? 0 : weights)
                                      : 8 * layer.multiply_adds() *
                                            (site == "operations" ? 2
                                             : site == "outputs"  ? 1.0 / shape.k()
                                                                  : 1));
    }
    EXPECT_NEAR(static_cast<double>(evaluator.evaluate(config).tally.flips), expected,
                4 * std::sqrt(expected))
        << site;
  }
  EXPECT_THAT(
      [&] { evaluator.evaluate(kFaulty.with_all(Field::format, "int8").with_all(Field::bits, "exponent")); },
      refuses("have no bits"));
}

TEST_P(Demo, AMarginStopsEachPointAtTheFirstBatchThatMeetsIt) {
  Evaluator evaluator(subject, {.margin = 0.03}, {.threads = 3});
  const Result stopped = evaluator.evaluate(kFaulty);
  ASSERT_TRUE(stopped.met_margin);
  EXPECT_LE(stopped.measures[Role::quality].reach(), 0.03);
  EXPECT_EQ(Evaluator(subject, {.samples = stopped.samples}).evaluate(kFaulty).tally, stopped.tally);
  const Result earlier =
      Evaluator(subject, {.samples = stopped.samples - subject.info().batch}).evaluate(kFaulty);
  EXPECT_GT(std::max(earlier.measures[Role::quality].reach(), earlier.measures[Role::sdc_rate].reach()),
            0.03);
  EXPECT_NE(evaluator.evaluate(kFaulty.with_method(Method::accurate)).samples, stopped.samples);
}

TEST_P(Demo, OneFaultInTheTopExponentBitIsTheWorstUnlessItIsCaught) {
  Evaluator evaluator(subject, {.samples = 48});
  const Config bare = kFaulty.with_method(Method::none).with_all(Field::bits, "0+30");
  const auto mean_rates = [&](const Config& config) {
    std::map<int, double> rates;
    for (const Vulnerability::Cell& cell : evaluator.vulnerability(config, 48))
      rates[cell.bit] += cell.sdc_rate.value / static_cast<double>(layers.size());
    return rates;
  };
  EXPECT_THAT(mean_rates(bare),
              testing::ElementsAre(testing::Pair(0, 0), testing::Pair(30, testing::Gt(0.2))));
  EXPECT_EQ(mean_rates(bare.with_method(Method::accurate))[30], 0);
  EXPECT_GT(mean_rates(bare.with_method(Method::accurate).with_all(Field::site, "inputs"))[30], 0.1);
}

TEST_P(Demo, SingleFaultsShareTheCleanProductsAndNoRateChanges) {
  const Config config = kFaulty.with_method(Method::none).with_all(Field::bits, "3+27+30");
  const auto rates = [&](bool shortcuts) {
    std::vector<double> all;
    for (const Vulnerability::Cell& cell :
         Evaluator(subject, {.samples = 40}, {.shortcuts = shortcuts}).vulnerability(config, 40))
      all.push_back(cell.sdc_rate.value);
    return all;
  };
  EXPECT_THAT(rates(true), testing::AllOf(testing::Eq(rates(false)), testing::Contains(testing::Gt(0))));
}

INSTANTIATE_TEST_SUITE_P(Models, Demo, testing::Values("demo:cnn", "demo:vit"),
                         [](const auto& one) { return std::string(one.param).substr(5); });

}  // namespace
}  // namespace abft::test
