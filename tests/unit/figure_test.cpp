#include <random>

#include "engine/figure/curve_chart.h"
#include "engine/figure/ticks.h"
#include "engine/model/blocks.h"
#include "engine/results/ranking.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::HasSubstr;

// Its drop is 1 point at `tolerated`, and grows with the square of the BER.
Curve curve_of(Method method, double tolerated, double overhead) {
  Curve curve{method};
  for (const double ber : {1e-8, 1e-7, 3e-7, 1e-6, 3e-6, 1e-5}) {
    CurvePoint& point = curve.points.emplace_back(ber, 0, 1000);
    const double drop = std::min(0.8, 0.01 * std::pow(ber / tolerated, 2));
    point.measures[Role::clean_quality] = {0.9};
    point.measures[Role::quality] = {0.9 - drop};
    point.measures[Role::drop] = {drop, drop - 0.004, drop + 0.004};
    point.overhead = {overhead};
  }
  return curve;
}

TEST(Ranking, NamesTheCheapestThatIsGoodEnough) {
  const std::array curves{curve_of(Method::guarded, 5e-6, 0.04), curve_of(Method::none, 2e-8, 0),
                          curve_of(Method::range, 1.1e-6, 0.0023)};
  const auto answer = [&](double ber) { return answer_text(rank_methods(curves, ber, 0.01), ber, 0.01); };
  EXPECT_THAT(answer(1e-8), HasSubstr("needs no protection"));
  EXPECT_EQ(answer(3e-7),
            "At BER 3e-7 this model falls from 90.0% to 10.0% unprotected. The cheapest protection within 1 "
            "point is range, at 0.23% overhead.");
  EXPECT_THAT(answer(1e-6),
              testing::EndsWith("is range, at 0.23% overhead. 1,000 images cannot confirm that yet."));
  EXPECT_THAT(answer(3e-6), HasSubstr("is guarded, at 4% overhead."));
  EXPECT_THAT(answer(1e-5), HasSubstr("The closest is guarded, which loses 4 points."));
  EXPECT_EQ(answer(2e-6), "") << "Nothing is measured there.";
}

TEST(CurveChart, MarksEachCrossingOnItsLine) {
  const Curve curve = curve_of(Method::range, 2e-6, 0.01);
  const chart::Chart chart = curve_chart(std::array{NamedCurve{"range", {}, &curve}}, {});
  EXPECT_NEAR(chart.series.at(1).points.at(0).x, 2e-6, 1e-15);
  EXPECT_GT(chart.y.share_of(2) - chart.y.share_of(1), 0.09) << "A point of accuracy has to be visible.";
  EXPECT_EQ(chart::data_of(chart).size(), curve.points.size());
}

TEST(Ticks, AreFewDistinctAndWithinAnyRange) {
  EXPECT_EQ(chart::power_text(1e-12), "10⁻¹²");
  EXPECT_EQ(chart::power_text(-2.5e7), "−2.5×10⁷");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests have to repeat.
  const auto decades = [&](double from, double to) {
    return std::pow(10, std::uniform_real_distribution(from, to)(random));
  };
  for (int round = 0; round < 2000; ++round) {
    const double low = decades(-12, 4);
    const chart::Scale scale{"", {low, low * decades(0.02, round % 4 < 2 ? 2 : 12)}, round % 2 == 0};
    std::set<std::string> texts;
    const std::vector<chart::Tick> ticks = chart::ticks_of(scale, 6);
    for (const chart::Tick& tick : ticks) {
      EXPECT_NEAR(scale.share_of(tick.at), 0.5, 0.500001);
      texts.insert(tick.text);
    }
    ASSERT_EQ(texts.size(), ticks.size()) << low << ' ' << scale.range.high;
    ASSERT_THAT(ticks.size(), testing::AllOf(testing::Ge(2), testing::Le(7)))
        << low << ' ' << scale.range.high;
  }
}

TEST(RepeatedBlocks, FoldOnlyWhatIsAlike) {
  std::vector<Layer> layers;
  for (const auto& [name, width] : {std::pair{"stem", 1},
                                    {"layer1.0.conv", 2},
                                    {"layer1.0.down.0", 2},
                                    {"layer1.1.conv", 2},
                                    {"layer1.2.conv", 2},
                                    {"layer1.3.conv", 4},
                                    {"layer2.0.conv", 4},
                                    {"fc", 1},
                                    {"fc", 1}})
    layers.push_back({name, "linear", GemmShape::plain(width, 1, 1)});
  std::vector<std::pair<std::size_t, std::size_t>> sizes;
  for (const RepeatedBlock& block : repeated_blocks(layers))
    sizes.emplace_back(block.numbers.size(), block.roles.size());
  EXPECT_EQ(sizes, (decltype(sizes){{1, 1}, {1, 2}, {2, 1}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}));
  EXPECT_EQ(repeated_blocks(layers).at(2).layer(1, 0), 4);
}

}  // namespace
}  // namespace abft::test
