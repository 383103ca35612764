#include "engine/paper/paper.h"

#include <random>

#include "engine/results/report.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Tolerance, InterpolatesAPowerLawExactly) {
  std::map<double, Estimate> drops;
  for (const double ber : {1e-8, 3e-8, 1e-7}) {
    const double drop = 0.01 * std::pow(ber / 2e-8, 2);
    drops[ber] = {drop, drop / 4, 2 * drop};
  }
  const Estimate ber = tolerance_of(drops).ber;
  EXPECT_NEAR(ber.value, 2e-8, 1e-20);
  EXPECT_NEAR(ber.low, 2e-8 / std::sqrt(2), 1e-20);
  EXPECT_NEAR(ber.high, 4e-8, 1e-20);
}

TEST(Tolerance, NeverGuessesBeyondTheBersTried) {
  EXPECT_EQ(tolerance_of({{1e-9, {0, 0, 0}}, {1e-8, {0, 0, 0.005}}}).text(), "> 1e-8");
  EXPECT_EQ(tolerance_of({{1e-9, {0.3, 0.2, 0.4}}, {1e-8, {0.9, 0.8, 1}}}).text(), "< 1e-9");
}

// Each sample fails from a BER of its own on, as the faults at a lower BER are among those at a higher one.
TEST(Tolerance, CoversTheTruthForGentleAndSteepCurves) {
  constexpr int kRuns = 200;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests have to repeat.
  for (const int samples : {250, 2000}) {
    for (const double steepness : {1.0, 2.0, 4.0}) {
      for (const double decades_apart : {0.5, 1.0}) {
        int covered = 0;
        for (int run = 0; run < kRuns; ++run) {
          const double truth = std::pow(10, std::uniform_real_distribution(-8.0, -7.0)(random));
          std::weibull_distribution failing(steepness,
                                            truth / std::pow(-std::log(1 - kTolerableDrop), 1 / steepness));
          std::vector<double> failures(samples);
          std::ranges::generate(failures, [&] { return failing(random); });
          std::map<double, Estimate> drops;
          for (int step = 0; step * decades_apart <= 5; ++step) {
            const double ber = std::pow(10, step * decades_apart - 10);
            const auto lost = std::ranges::count_if(failures, [&](double own) { return own < ber; });
            drops[ber] = paired_difference({samples, lost, lost}, 1);
          }
          const Estimate found = tolerance_of(drops).ber;
          covered += found.low <= truth && truth <= found.high ? 1 : 0;
        }
        EXPECT_GE(covered, 0.92 * kRuns)
            << samples << " images, power " << steepness << ", " << decades_apart;
      }
    }
  }
}

TEST(Paper, KeepsNamesAsText) {
  const std::string name = "=1,\"<b>";
  const Figure figure{.charts = {{"y", "y"}},
                      .rows = {{{"format", "fp32"}, {"series", name}, {"ber", 1e-8}, {"y", -0.5}}}};
  EXPECT_EQ(csv_text(figure.rows), "format,series,ber,y\nfp32,\"'=1,\"\"<b>\",1e-08,-0.5\n");
  const std::string html = report_html({.title = name, .conditions = {name}, .figures = {figure}});
  EXPECT_THAT(html, HasSubstr(">=1,&#34;&#60;b&#62;</text>"));
  EXPECT_THAT(html, Not(HasSubstr("<b>")));
}

TEST(Paper, GivesTheEnginesOwnFiguresAndResumes) {
  const Scratch scratch;
  const Subject subject = abft::Setup().open({});
  const PaperJob job{.folder = scratch.path("new/folder"),
                     .selection = {.samples = 48},
                     .formats = {NumberFormat()},
                     .bers = {1e-6, 1e-8},
                     .budget = 2};
  const Paper paper = reproduce_paper(subject, job);
  ASSERT_EQ(paper.figures.size(), 9);
  const std::string html = read_text(paper.report, 16);
  for (const Figure& figure : paper.figures)
    EXPECT_THAT(read_text(job.folder / figure.file_name(), 1), HasSubstr("\nfp32,"));
  EXPECT_THAT(html, Not(testing::AnyOf(HasSubstr("nan"), HasSubstr("nothing to plot"), HasSubstr("src="))));

  Evaluator evaluator(subject, {2000 - 48, 48});
  double saving = 0;
  for (const double ber : job.bers) {
    const auto overhead = [&](Method method) {
      return evaluator.evaluate({.defaults = {method, ber}}).overhead.value;
    };
    saving += (1 - overhead(Method::approx) / overhead(Method::accurate)) / 2;
  }
  EXPECT_NEAR(std::ranges::find(paper.findings, "approx", &Finding::series)->saving, saving, 1e-12);

  // AED alone must not move T2, and must not zero anything.
  const Result detected =
      evaluator.evaluate({.defaults = {Method::approx, 1e-6, {8, true}, {}, 0, Uncorrectable::ignore}});
  PaperJob untuned = job;
  untuned.tuning = PaperTuning::never;
  untuned.selection = evaluator.selection();
  untuned.figures = {8};
  const OrderedJson row = reproduce_paper(subject, untuned).figures.at(0).rows.at(3);
  EXPECT_EQ(row["series"], "AED");
  EXPECT_EQ(row["overhead"], detected.overhead.value);

  int measured = 0;
  const auto count = [&](std::string_view task, auto... /*progress*/) {
    measured += task.starts_with("fp32,") ? 1 : 0;
  };
  EXPECT_EQ(read_text(reproduce_paper(subject, job, {{}, count}).report, 16), html);
  EXPECT_EQ(measured, 0);
}

}  // namespace
}  // namespace abft::test
