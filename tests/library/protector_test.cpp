#include <abft/protector.h>

#include <random>

#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::HasSubstr;

// Column-major Y, as BLAS leaves it, from a plain loop.
class Library : public testing::Test {
 protected:
  Protector protector_for(const std::string& method) {
    run_abft({"eval", "--images", "8", "--method", method, "--t1", "1sigma", "--t2", "1sigma", "--export",
              config});
    return {config, "layer2.0.conv2"};
  }

  void multiply(Protector& protector) {
    const int m = protector.m();
    const int k = protector.k();
    const int n = protector.n();
    std::normal_distribution<float> normal(0, 0.05F);
    weights.resize(Index{m} * k);
    inputs.resize(Index{k} * n);
    outputs.assign(Index{m} * n, 0);
    for (float& value : weights) value = normal(random);
    for (float& value : inputs) value = normal(random);
    for (int place = 0; place < m * n; ++place) {
      for (int step = 0; step < k; ++step)
        outputs[place] += weights[place % m * k + step] * inputs[step * n + place / m];
    }
    w = {weights.data(), m, k};
    x = {inputs.data(), k, n};
    y = {outputs.data(), m, n, 1, m};
  }

  using Index = std::int64_t;
  const Scratch scratch;
  const std::string config = scratch.path("tuned.json");
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the test repeats.
  std::vector<float> weights, inputs, outputs;
  Matrix<const float> w, x;
  Matrix<float> y;
};

TEST_F(Library, LeavesSoundResultsAndRepairsAnyOneValue) {
  for (const char* method : {"accurate", "block-approx", "guarded"}) {
    Protector protector = protector_for(method);
    for (int round = 0; round < 20; ++round) {
      multiply(protector);
      if (round % 2 == 1) protector.fix_weight(w);
      const std::vector<float> right = outputs;
      protector.protect(w, x, y);
      ASSERT_EQ(outputs, right) << method;
      outputs[random() % outputs.size()] = round % 3 == 0 ? NAN : 1e3F;
      protector.protect(w, x, y);
      ASSERT_THAT(outputs, testing::Pointwise(testing::FloatNear(1e-4F), right)) << method;
      if (round % 2 == 1)
        protector = Protector(config, "layer2.0.conv2");  // The next weight has the same address.
    }
  }
}

TEST_F(Library, AppliesTheLayersThreshold) {
  Protector protector = protector_for("block-approx");
  const float t1 = read_json(config)["export"]["thresholds"]["layer2.0.conv2"]["t1"];
  multiply(protector);
  outputs[7] += 0.9F * t1;
  protector.protect(w, x, y);
  EXPECT_EQ(protector.counts().alarms, 0);
  outputs[7] += 0.2F * t1;
  protector.protect(w, x, y);
  EXPECT_EQ(protector.counts().corrected, 1);
}

TEST_F(Library, NamesWhatDoesNotFit) {
  const auto refuses = [](const std::string& cause) {
    return testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  };
  Protector protector = protector_for("block-approx");
  multiply(protector);
  EXPECT_THAT([&] { protector.protect(x, w, y); }, refuses("W of"));
  EXPECT_THAT([&] { Protector(config, "other"); }, refuses("conv1"));
  EXPECT_THAT([&] { Protector(scratch.write("plain.json", "{}"), "conv1"); }, refuses("--export"));
  EXPECT_THAT([&] { protector_for("tmr"); }, refuses("several runs"));
  EXPECT_THAT([&] { protector_for("dmr"); }, refuses("several runs"));
}

}  // namespace
}  // namespace abft::test
