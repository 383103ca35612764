// Against published accuracies, PyTorch's logits, and an independent model of the faults and the protection.
#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "engine/config/values.h"
#include "engine/run/evaluator.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using Cells = std::vector<std::string>;

std::vector<Cells> read_rows(const std::string& name) {
  std::vector<Cells> rows;
  std::ifstream file(ABFT_SHARED_DIR "/reference/" + name);
  for (std::string line; std::getline(file, line);) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
  }
  return rows;
}

class SharedData : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(ABFT_SHARED_DIR "/reference"))
      GTEST_SKIP() << "There is no ../shared folder.";
  }

  static Subject open(const std::string& model) {
    return abft::Setup{{ABFT_SHARED_DIR "/models/" + model}, ABFT_SHARED_DIR "/data/cifar10/test_batch.bin"}
        .open({});
  }

  static void check_rows(std::size_t every) {
    const std::vector<Cells> rows = read_rows("expected.csv");
    ASSERT_GT(rows.size(), 1);
    std::map<std::string, Evaluator> evaluators;
    for (std::size_t index = 1; index < rows.size(); index += every) {
      const Cells& row = rows[index];
      SCOPED_TRACE(fmt::format("{}", fmt::join(row, ",")));
      const std::string key = row[0] + row[1];
      if (!evaluators.contains(key))
        evaluators.try_emplace(key, open(row[0]), Selection{.samples = std::stoi(row[1])});
      Evaluator& evaluator = evaluators.at(key);
      const Threshold t = parse_threshold(row[5]);
      const Config config{.defaults = {parse_method(row[4]),
                                       parse_ber(row[3]),
                                       t,
                                       t,
                                       parse_block(row[6]),
                                       parse_uncorrectable(row[7]),
                                       {},
                                       {},
                                       parse_format(row[2])}};
      const Result result = evaluator.evaluate(config);
      const double n = std::stod(row[1]);
      const double p = std::stod(row[8]);
      const double flips = config.defaults.ber * (row[2] == "fp32" ? 32 : 16) * 2 *
                           (row[0] == "cifar10-resnet20" ? 40'551'040 : 398'136'320) * n;
      fmt::print("{}: {:.4f} {:.4f}\n", fmt::join(row, ","), result.measures[Role::quality].value,
                 result.overhead.value);
      EXPECT_NEAR(result.measures[Role::quality].value, p, 3.5 * std::sqrt(2 * p * (1 - p) / n) + 0.005);
      EXPECT_NEAR(result.overhead.value, std::stod(row[9]), 0.1 * std::stod(row[9]));
      EXPECT_NEAR(static_cast<double>(result.tally.flips), flips, 4 * std::sqrt(flips));
    }
  }

  static void check_clean(const std::string& model, std::span<const Method> methods, int published) {
    Evaluator evaluator(open(model), {});
    for (const Method method : methods) {
      const Result result = evaluator.evaluate({.defaults = {method, 0}});
      fmt::print("{} {}: {:.0f} right, {} alarms in {} GEMMs\n", model, text_of(method),
                 1e4 * result.measures[Role::quality].value, result.tally.alarms, result.tally.checked);
      EXPECT_NEAR(1e4 * result.measures[Role::quality].value, published, 2.001);
      EXPECT_LT(10'000 * result.tally.alarms, std::max<Count>(result.tally.checked, 1));
    }
  }
};

TEST_F(SharedData, ResNet20GetsItsPublishedAccuracyUnderEveryMethod) {
  check_clean("cifar10-resnet20", kMethods, 9173);
}

TEST_F(SharedData, Vgg19GetsPyTorchsAccuracy) {
  check_clean("cifar10-vgg19", std::array{Method::block_accurate, Method::range}, 9041);
}

TEST_F(SharedData, ResNet20GivesPyTorchsLogitsUnderEveryMethod) {
  std::vector<float> expected;
  for (const Cells& row : read_rows("resnet20-logits.csv")) {
    for (const std::string& cell : row) expected.push_back(std::stof(cell));
  }
  Evaluator evaluator(open("cifar10-resnet20"), {.samples = 16}, {.keep_logits = true});
  for (const Method method : kMethods) {
    evaluator.evaluate({.defaults = {method, 0}});
    EXPECT_THAT(evaluator.logits({.defaults = {method, 0}}),
                testing::Pointwise(testing::FloatNear(1e-3), expected));
  }
}

TEST_F(SharedData, SomeRowsMatchTheIndependentModel) { check_rows(11); }

// Takes minutes. Run it with --gtest_also_run_disabled_tests.
TEST_F(SharedData, DISABLED_EveryRowMatchesTheIndependentModel) { check_rows(1); }

}  // namespace
}  // namespace abft::test
