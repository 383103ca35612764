// What follows from the tables of methods, sites and formats, and the names of devices and options.
#include "engine/protection/methods.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

TEST(Tables, TheSchemaFileIsCurrent) {
  EXPECT_EQ(run_abft({"schema"}).json(), read_json(ABFT_TESTS_DIR "/../resources/config.schema.json"))
      << "Run: build/bin/abft schema > resources/config.schema.json";
}

TEST(Tables, EveryMethodIsInTheHelpAndInASweepOfAll) {
  const std::string help = run_abft({"eval", "--help"}).out;
  const Json points =
      run_abft({"sweep", "--json", "--methods", "all", "--ber", "1e-7", "--images", "4"}).json()["points"];
  ASSERT_EQ(points.size(), kMethodTable.size());
  for (std::size_t row = 0; const MethodInfo& method : kMethodTable) {
    EXPECT_THAT(help, HasSubstr(std::string(method.help)));
    EXPECT_EQ(points[row++]["method"], std::string(method.name));
  }
}

TEST(Options, SamplesIsAnotherNameForImages) {
  EXPECT_EQ(evaluate({"--samples", "20"}), evaluate({"--images", "20"}));
}

TEST(Options, TheSimulatorIsNeverCalledAGpu) {
  const Words run{"eval", "--model", "demo:vit", "--images", "2", "--method", "tmr", "--device", "cuda-sim"};
  EXPECT_THAT(run_abft(run).out,
              testing::AllOf(HasSubstr("on the CUDA simulator"), testing::Not(HasSubstr("GPU"))));
  const Json result = run_abft(joined(run, {"--json"})).json();
  EXPECT_EQ(result["device"], "cuda-sim");
  EXPECT_THAT(result["launches_per_layer"].get<int>(), testing::AllOf(testing::Ge(2), testing::Le(6)));
}

}  // namespace
}  // namespace abft::test
