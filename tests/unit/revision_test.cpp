// Keeps kEngineRevision honest: the figures of some small runs are on record for each revision.
#include "engine/common/revision.h"

#include <fmt/format.h>

#include "engine/config/command_line.h"
#include "engine/results/report.h"
#include "engine/results/window_study.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

constexpr const char* kRecord = ABFT_TESTS_DIR "/unit/engine-figures.json";
constexpr Index kPinnedSamples = 48;

// A model, and the settings of all its layers. The exact methods get only large errors, since which small
// ones pass their floors depends on the CPU's round-off.
constexpr std::array kPinnedRuns{
    std::pair{"demo:cnn", "method=none,ber=1e-9"},
    std::pair{"demo:cnn", "method=accurate,ber=1e-7,bits=sign+30"},
    std::pair{"demo:cnn", "method=block-accurate,ber=1e-5,bits=sign+30,site=outputs"},
    std::pair{"demo:cnn", "method=approx,ber=1e-7,format=q8.8"},
    std::pair{"demo:cnn", "method=block-approx,ber=1e-6,t1=0.1sigma,t2=0.1sigma"},
    std::pair{"demo:cnn", "method=block-approx,ber=1e-7,format=int8"},
    std::pair{"demo:cnn", "method=block-approx,ber=1e-7,checks=faulty,fault=burst-2,site=sums"},
    std::pair{"demo:cnn", "method=range,ber=1e-4,site=outputs,bits=exponent"},
    std::pair{"demo:cnn", "method=guarded,ber=3e-7,format=bf16"},
    std::pair{"demo:cnn", "method=guarded,ber=1e-6,site=inputs"},
    std::pair{"demo:cnn", "method=tmr,ber=1e-7,fault=stuck-at-1,bits=30"},
    std::pair{"demo:cnn", "method=weighted,ber=1e-6,t1=1sigma,t2=1sigma"},
    std::pair{"demo:cnn", "method=accurate,ber=1e-10"},
    std::pair{"demo:vit", "method=block-approx,ber=1e-6,format=fp16,site=products"},
    std::pair{"demo:vit", "method=guarded,ber=1e-6,site=weights"},
    std::pair{"demo:vit", "method=range,ber=1e-6,format=int8"}};

Config config_of(const std::string& settings, const ModelInfo& model) {
  Config config;
  for (const Layer& layer : model.layers) apply_layer_option(config, layer.name + ':' + settings);
  return config;
}

Json figures_of(const Subject& subject, const Config& config) {
  Evaluator evaluator(subject, {.samples = kPinnedSamples}, {.keep_logits = true});
  const Result result = evaluator.evaluate(config);
  const Tally& tally = result.tally;
  Json figures{{"exact", {tally.flips, tally.checked, result.cost.detection.total()}},
               {"images",
                {result.measures[Role::quality].value * kPinnedSamples,
                 result.measures[Role::clean_quality].value * kPinnedSamples,
                 result.measures[Role::sdc_rate].value * kPinnedSamples}},
               {"counts",
                {tally.alarms, tally.corrected, tally.zeroed, tally.ignored, tally.out_of_range,
                 tally.recomputed, tally.faulty_lines}},
               {"overhead", {result.overhead.value, result.overhead.low, result.overhead.high}},
               {"calibration", Json::array()}};
  for (const LayerResult& layer : result.layers) {
    if (!layer.calibration) continue;
    figures["calibration"].push_back(static_cast<float>(layer.calibration->sigma));
    figures["calibration"].push_back(
        static_cast<float>(layer.calibration->highest - layer.calibration->lowest));
  }
  const std::span<const float> logits = evaluator.logits_so_far(config);
  for (Index sample = 0; sample < kPinnedSamples; ++sample) {
    const float first = logits[sample * subject.info().classes.count];
    figures["logits"].push_back(
        std::isfinite(first) ? std::round(1e4 * std::clamp(first, -99.0F, 99.0F)) / 1e4 : 100);
  }
  return figures;
}

// How far a kind of figure may move with the round-off of another CPU, and how many of them may move further:
// a deviation right at a threshold can send one sample another way.
struct Leeway {
  const char* kind;
  double absolute;
  double relative;
  int outliers;
};

std::vector<std::string> kinds_that_differ(const Json& recorded, const Json& measured,
                                           const std::string& settings) {
  // Rounded operands turn the round-off of one layer into whole steps in the next.
  const bool rounds = settings.find("format=") != std::string::npos;
  std::vector<std::string> kinds;
  for (const Leeway& leeway :
       {Leeway{"exact", 0, 0, 0}, Leeway{"images", 1.5, 0, 0}, Leeway{"counts", 2, 3e-3, 0},
        Leeway{"overhead", 0, 3e-3, 0}, Leeway{"calibration", 0, rounds ? 1e-3 : 1e-4, 0},
        Leeway{"logits", rounds ? 0.02 : 1e-3, 0, kPinnedSamples / 8}}) {
    const std::vector<double> old = recorded.at(leeway.kind);
    const std::vector<double> now = measured.at(leeway.kind);
    int moved = 0;
    for (std::size_t index = 0; index < std::min(old.size(), now.size()); ++index)
      moved += std::abs(now[index] - old[index]) <= leeway.absolute + leeway.relative * std::abs(old[index])
                   ? 0
                   : 1;
    if (moved > leeway.outliers || old.size() != now.size()) kinds.emplace_back(leeway.kind);
  }
  return kinds;
}

Subject open_on_cpu(const std::string& model) {
  return abft::Setup{.model = {model}, .device = Device::cpu}.open({});
}

TEST(EngineRevision, ChangesWheneverFiguresDo) {
  const std::map<std::string, Subject> subjects{{"demo:cnn", open_on_cpu("demo:cnn")},
                                                {"demo:vit", open_on_cpu("demo:vit")}};
  const auto name_of = [](const auto& run) { return fmt::format("{} {}", run.first, run.second); };
  Json measured;
  std::string text = fmt::format("{{\"{}\": {}", kRevisionKey, kEngineRevision);
  for (const auto& run : kPinnedRuns) {
    const Subject& subject = subjects.at(run.first);
    measured[name_of(run)] = figures_of(subject, config_of(run.second, subject.info()));
    text += fmt::format(",\n\"{}\": {}", name_of(run), json_line(measured[name_of(run)]));
  }
  if (environment_variable("ABFT_RECORD_REVISION") == std::to_string(kEngineRevision))
    write_file(kRecord, text + "}\n");

  const Json recorded = read_json(kRecord);
  const char* remedy =
      "If the figures were meant to change, raise kEngineRevision in engine/common/revision.h to N, and run\n"
      "  ABFT_RECORD_REVISION=N build/bin/unit_tests --gtest_filter='EngineRevision.*'";
  ASSERT_EQ(revision_in(recorded), kEngineRevision) << remedy;
  for (const auto& run : kPinnedRuns) {
    const std::string name = name_of(run);
    EXPECT_THAT(kinds_that_differ(recorded.at(name), measured[name], run.second), testing::IsEmpty())
        << name << "\nrecorded: " << recorded[name] << "\nmeasured: " << measured[name] << '\n'
        << remedy;
  }
}

TEST(EngineRevision, ItsRecordTellsSmallChangesApart) {
  const Subject subject = open_on_cpu("demo:cnn");
  const std::string settings = "method=block-approx,ber=1e-6,t1=0.1sigma,t2=0.1sigma";
  const Json recorded = read_json(kRecord).at("demo:cnn " + settings);
  for (const char* change : {",t1=0.09sigma", ",t2=0.09sigma", ",block=15", ",format=tf32",
                             ",uncorrectable=recompute", ",bits=1-31"}) {
    EXPECT_THAT(kinds_that_differ(recorded, figures_of(subject, config_of(settings + change, subject.info())),
                                  settings),
                testing::Not(testing::IsEmpty()))
        << change;
  }
}

TEST(EngineRevision, StaysWithEachRunOfAWindowsStudy) {
  const Scratch scratch;
  WindowStudy window_study = read_window_study(ABFT_TESTS_DIR "/unit/explore-version-1.study");
  EXPECT_EQ(window_study.current.revision, 1);
  window_study.current.revision = kEngineRevision;
  window_study.current.results.current.overhead = Estimate::without_interval(0.25);
  write_window_study(scratch.path("a.study"), window_study);
  const WindowStudy again = read_window_study(scratch.path("a.study"));
  EXPECT_EQ(again.current.revision, kEngineRevision);
  EXPECT_EQ(again.pins.at(0).revision, 1);
  EXPECT_FALSE(again.current.results.current.overhead.has_interval());
  EXPECT_EQ(again.current.results.current.overhead.value, 0.25);
}

TEST(WindowStudy, OpensVersion2Whole) {
  const Scratch scratch;
  const Path saved = ABFT_TESTS_DIR "/unit/explore-version-2.study";
  const WindowStudy window_study = read_window_study(saved);
  EXPECT_EQ(window_study.current.revision, 2);
  write_window_study(scratch.path("again.study"), window_study);
  for (const Json& change : Json::diff(read_json(saved), read_json(scratch.path("again.study"))))
    EXPECT_TRUE(change["op"] == "add" || change["path"] == "/version") << change;
}

}  // namespace
}  // namespace abft::test
