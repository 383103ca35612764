#include <abft/integer_protector.h>

#include <random>

#include "tests/support/files.h"

namespace abft::test {
namespace {

constexpr const char* kLayer = "layer2.0.conv2";

class IntegerLibrary : public testing::Test {
 protected:
  IntegerProtector protector_for(std::vector<std::string> words) {
    words.insert(words.end(), {"--images", "8", "--format", "int8", "--export", config});
    words.insert(words.begin(), "eval");
    EXPECT_EQ(run_abft(words).err, "");
    entry = read_json(config)["export"]["thresholds"][kLayer];
    IntegerProtector protector(config, kLayer);
    m = protector.m();
    k = protector.k();
    n = protector.n();
    weights.resize(Index{m} * k);
    inputs.resize(Index{k} * n);
    for (std::int8_t& code : weights) code = static_cast<std::int8_t>(random() % 61 - 30);
    for (std::int8_t& code : inputs)
      code = static_cast<std::int8_t>(protector.input_zero_point() + random() % 40);
    clean.assign(Index{m} * n, 0);
    for (int place = 0; place < m * n; ++place) {
      for (int step = 0; step < k; ++step)
        clean[place] +=
            weights[place / n * k + step] * (inputs[step * n + place % n] - protector.input_zero_point());
    }
    return protector;
  }

  void protect(IntegerProtector& protector, std::vector<std::int32_t>& outputs) const {
    protector.protect({weights.data(), m, k}, {inputs.data(), k, n}, {outputs.data(), m, n});
  }

  template <class Integers>
  static std::vector<float> in_floats(const Integers& integers, int zero_point, float step) {
    std::vector<float> values;
    values.reserve(integers.size());
    for (const auto integer : integers) values.push_back(static_cast<float>(integer - zero_point) * step);
    return values;
  }

  using Index = std::int64_t;
  const Scratch scratch;
  const std::string config = scratch.path("tuned.json");
  Json entry;
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the test repeats.
  int m = 0, k = 0, n = 0;
  std::vector<std::int8_t> weights, inputs;
  std::vector<std::int32_t> clean;
};

// The kernels are another implementation of the same rules, and are exact below 2^24 steps.
TEST_F(IntegerLibrary, DecidesAndRepairsAsTheKernelsDo) {
  for (const auto& [method, action] :
       {std::pair{"accurate", "ignore"}, std::pair{"block-approx", "zero"},
        std::pair{"block-approx", "recompute"}, std::pair{"range", "recompute"}, std::pair{"range", "zero"},
        std::pair{"guarded", "recompute"}, std::pair{"weighted", "zero"}}) {
    SCOPED_TRACE(std::string(method) + ' ' + action);
    IntegerProtector protector = protector_for({"--method", method, "--uncorrectable", action, "--t1",
                                                "0.5sigma", "--t2", "0.2sigma", "--block", "6"});
    Protector in_fp32(config, kLayer);
    const float weight_step = entry["weight_step"];
    const float input_step = entry["input_step"];
    const std::vector<float> w = in_floats(weights, 0, weight_step);
    const std::vector<float> x = in_floats(inputs, protector.input_zero_point(), input_step);
    for (int round = 0; round < 40; ++round) {
      std::vector<std::int32_t> outputs = clean;
      for (int flip = 0; flip < round; ++flip)
        outputs[random() % 9 * n + random() % 20] ^= 1 << (8 + random() % 12);
      std::vector<float> y = in_floats(outputs, 0, weight_step * input_step);
      protect(protector, outputs);
      in_fp32.protect({w.data(), m, k}, {x.data(), k, n}, {y.data(), m, n});
      ASSERT_EQ(in_floats(outputs, 0, weight_step * input_step), y) << round;
    }
    const auto all = [](const Protector::Counts& counts) {
      return std::tuple(counts.alarms, counts.corrected, counts.zeroed, counts.ignored, counts.recomputed);
    };
    EXPECT_EQ(all(protector.counts()), all(in_fp32.counts()));
    EXPECT_GT(protector.counts().corrected + protector.counts().zeroed, 0);
  }
}

TEST_F(IntegerLibrary, PassesTheThresholdItselfAndRebuildsAnyBitExactly) {
  IntegerProtector protector =
      protector_for({"--method", "block-approx", "--t1", "1sigma", "--t2", "1sigma"});
  const int threshold = entry["steps"]["gemm_threshold"];
  EXPECT_EQ(threshold, std::floor(entry["t1"].get<double>() / entry["weight_step"].get<double>() /
                                  entry["input_step"].get<double>()));
  std::vector<std::int32_t> outputs = clean;
  outputs[7] -= threshold;
  protect(protector, outputs);
  EXPECT_EQ(protector.counts().alarms, 0);
  --outputs[7];
  protect(protector, outputs);
  EXPECT_EQ(outputs, clean);
  outputs[7] ^= 1 << 30;
  outputs[8] ^= 1 << 31;
  protect(protector, outputs);
  EXPECT_EQ(outputs, clean);
}

TEST_F(IntegerLibrary, RefusesALayerInFloatingPoint) {
  run_abft({"eval", "--images", "8", "--export", config});
  EXPECT_THAT([&] { IntegerProtector(config, kLayer); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("not in int8")));
}

}  // namespace
}  // namespace abft::test
