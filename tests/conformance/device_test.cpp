#include "engine/common/text.h"
#include "engine/study/setup.h"
#include "engine/study/study.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

// The faults are the same, but round-off is not, and so some decisions near a threshold differ.
TEST(Devices, AgreeOnWholeModels) {
  for (const char* model : {"demo:cnn", "demo:vit"}) {
    const Subject gpu = abft::Setup{.model = {model}}.open({});
    if (gpu.info().device != Device::cuda && environment_variable("ABFT_NEEDS_GPU").empty())
      GTEST_SKIP() << "There is no GPU.";
    ASSERT_EQ(gpu.info().device, Device::cuda);
    const Subject cpu = abft::Setup{.model = {model}, .device = Device::cpu}.open({});
    Study on_cpu(cpu, {.images = 1000});
    Study on_gpu(gpu, {.images = 1000});
    for (const Method method : {Method::none, Method::accurate, Method::block_approx, Method::guarded}) {
      for (const double ber : {0.0, 1e-7}) {
        SCOPED_TRACE(testing::Message()
                     << model << ", method " << static_cast<int>(method) << ", BER " << ber);
        const Result expected = on_cpu.evaluate({.defaults = {method, ber}});
        const Result found = on_gpu.evaluate({.defaults = {method, ber}});
        EXPECT_EQ(found.tally.flips, expected.tally.flips);
        EXPECT_NEAR(found.accuracy.value, expected.accuracy.value, ber == 0 ? 0.002 : 0.02);
        EXPECT_NEAR(found.overhead.value, expected.overhead.value, 0.1 * expected.overhead.value);
      }
    }
  }
}

}  // namespace
}  // namespace abft::test
