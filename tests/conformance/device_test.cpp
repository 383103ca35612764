// Whole models on the CUDA kernels against the CPU.
#include <fmt/format.h>

#include "engine/config/values.h"
#include "engine/run/evaluator.h"
#include "engine/run/setup.h"
#include "kernels/cuda/cuda_device.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

constexpr std::array kFormats{"fp32", "bf16", "fp16", "tf32", "int8", "q8.8"};
constexpr std::array kSites{"operations", "products", "sums", "outputs", "weights", "inputs"};

Config setting(Method method, const char* format, const char* site) {
  // Stored values and outputs have far fewer bits than operations.
  const bool few_bits = std::ranges::find(kSites, std::string_view(site)) - kSites.begin() >= 3;
  Config config{.defaults = {method, few_bits ? 1e-6 : 1e-8, {1, true}, {1, true}}};
  return config.with_all(Field::format, format).with_all(Field::site, site);
}

// Each method meets each site and each format once.
std::vector<Config> covering_settings() {
  std::vector<Config> configs;
  for (std::size_t method = 0; method < kMethods.size(); ++method) {
    for (std::size_t site = 0; site < kSites.size(); ++site)
      configs.push_back(
          setting(kMethods.at(method), kFormats.at((method + site) % kFormats.size()), kSites.at(site)));
  }
  return configs;
}

class Devices : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam() == Device::cuda && !has_cuda_device()) GTEST_SKIP() << "There is no GPU.";
  }

  // The faults are the same, but round-off is not, and so a few decisions near a threshold differ. The
  // simulator is slow, and gets few samples.
  static void compare(abft::Setup setup, std::span<const Config> configs, Index simulated_samples = 16) {
    const Index samples = GetParam() == Device::cuda ? 1000 : simulated_samples;
    setup.device = Device::cpu;
    Evaluator on_cpu(setup.open({}), {.samples = samples});
    setup.device = GetParam();
    Evaluator on_device(setup.open({}), {.samples = samples});
    ASSERT_EQ(on_device.subject().info().device, GetParam());
    Count flips = 0;
    for (const Config& config : configs) {
      SCOPED_TRACE(fmt::format("{}: {} in {}, site {}", setup.model.name, text_of(config.defaults.method),
                               text_of(config.defaults.format), get(config.defaults, Field::site)));
      const Result expected = on_cpu.evaluate(config);
      const Result found = on_device.evaluate(config);
      EXPECT_EQ(found.tally.flips, expected.tally.flips);
      EXPECT_NEAR(found.measures[Role::quality].value, expected.measures[Role::quality].value,
                  std::max(0.01, 1.0 / static_cast<double>(samples)));
      EXPECT_NEAR(found.overhead.value, expected.overhead.value, 0.1 * expected.overhead.value);
      EXPECT_THAT(found.launches_per_layer, testing::AllOf(testing::Ge(2), testing::Le(6)));
      flips += found.tally.flips;
    }
    EXPECT_GT(flips, samples * configs.size());
  }

  static abft::Setup resnet20() {
    return {{ABFT_SHARED_DIR "/models/cifar10-resnet20"}, ABFT_SHARED_DIR "/data/cifar10/test_batch.bin"};
  }
};

TEST_P(Devices, AgreeOnBothDemosWithFaultyChecks) {
  const Config config = setting(Method::guarded, "fp32", "operations")
                            .with_all(Field::checks, "faulty")
                            .with_all(Field::ber, "1e-7");
  for (const char* model : {"demo:cnn", "demo:vit"}) compare({{model}}, {&config, 1});
}

TEST_P(Devices, AgreeOnTheVitInEveryMethodFormatAndSite) { compare({{"demo:vit"}}, covering_settings()); }

TEST_P(Devices, AgreeOnResNet20) {
  if (!std::filesystem::exists(resnet20().data)) GTEST_SKIP() << "There is no ../shared folder.";
  compare(resnet20(), std::array{setting(Method::block_approx, "fp32", "operations"),
                                 setting(Method::guarded, "int8", "sums")});
}

TEST_P(Devices, DISABLED_AgreeInAllCombinations) {
  std::vector<Config> configs;
  for (const char* format : kFormats) {
    for (const Method method : kMethods) {
      for (const char* site : kSites) configs.push_back(setting(method, format, site));
    }
  }
  compare({{"demo:vit"}}, configs);
  compare(resnet20(), configs);
}

INSTANTIATE_TEST_SUITE_P(Backends, Devices, testing::Values(Device::cuda_sim, Device::cuda),
                         [](const auto& one) { return one.param == Device::cuda ? "cuda" : "cuda_sim"; });

}  // namespace
}  // namespace abft::test
