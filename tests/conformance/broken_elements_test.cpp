#include <bit>
#include <map>

#include "engine/hardware/hardware_cost.h"
#include "tests/conformance/array_simulation.h"
#include "tests/conformance/fixture.h"

namespace abft::test {
namespace {

using Effect = FaultKind::Effect;
constexpr float kStepsInOne = 64;  // Operands are eighths.

struct Scenario {
  Hardware hardware;
  std::vector<Count> numbers;
  FaultSettings faults;
  std::uint32_t mask = 0;

  Scenario(std::mt19937& random, bool in_int8) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    hardware.array = {1 + below(6), 1 + below(6), static_cast<Dataflow>(below(3))};
    for (int count = 1 + below(3); count > 0; --count)
      hardware.broken.emplace(below(hardware.array.rows), below(hardware.array.columns));
    numbers = hardware.broken_numbers();
    mask = below(8) == 0 ? ~0U : 1U << below(32);
    mask |= 1U << below(32);
    faults = {.format = format_named(in_int8 ? "int8" : "fp32"),
              .seed = random(),
              .model = {.kind = {static_cast<Effect>(below(3))}, .bits = {mask}},
              .scales = {3, 3},
              .broken = {hardware.array, numbers.data(), static_cast<int>(numbers.size())}};
  }
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  ~Scenario() = default;

  std::uint32_t spoiled(std::uint32_t word, std::uint32_t bits) const {
    const Effect effect = faults.model.kind.effect;
    return effect == Effect::flip ? word ^ bits : effect == Effect::stuck_at_0 ? word & ~bits : word | bits;
  }
};

// For each operation with drawn faults, those in its product's 16 bits and then in its sum's 32.
std::map<Count, Count> drawn_faults(const Problem& problem, Index gemm, const FaultSettings& faults) {
  constexpr int kBitsInAStep = 48;
  const Exposure exposure = exposure_of(problem.form.shape, faults);
  const FaultStream stream(faults, problem.batch.sample_of(gemm), problem.batch.gemm_of(gemm));
  std::map<Count, Count> by_operation;
  for (Count index = stream.count(exposure); index-- > 0;) {
    const Count place = stream.place(exposure, index);
    Count& bits = by_operation[place / kBitsInAStep];
    const Count bit = Count{1} << place % kBitsInAStep;
    bits = faults.model.kind.effect == Effect::flip ? bits ^ bit : bits | bit;
  }
  return by_operation;
}

// Returns how many operations met a broken element.
Count expect_as_simulated(const Problem& problem, const Scenario& scenario) {
  const GemmShape& shape = problem.form.shape;
  const bool in_int8 = scenario.faults.format.is_quantised();
  Count hits = 0;
  for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) {
    std::map<Count, Count> drawn = drawn_faults(problem, gemm, scenario.faults);
    const Simulated simulated = simulate_array(
        scenario.hardware.array, shape.m, shape.k(), shape.n(),
        [&](std::uint32_t sum, const ArrayOperation& at) {
          const float product = problem.w(gemm, at.m, at.k) * problem.x(gemm, at.k, at.n);
          const Count bits = drawn[(Count{1} * at.m * shape.n() + at.n) * shape.k() + at.k];
          const auto steps = static_cast<std::int16_t>(
              scenario.spoiled(static_cast<int>(product * kStepsInOne), bits & 0xFFFF & scenario.mask));
          sum = in_int8 ? sum + steps : std::bit_cast<std::uint32_t>(std::bit_cast<float>(sum) + product);
          if (scenario.hardware.broken.contains({at.array_row, at.array_column})) {
            sum = scenario.spoiled(sum, scenario.mask);
            ++hits;
          }
          return scenario.spoiled(sum, bits >> 16 & scenario.mask);
        });
    EXPECT_EQ(simulated.cycles - 1, cycles_of(scenario.hardware.array, shape));
    for (int place = 0; place < shape.m * shape.n(); ++place) {
      const std::uint32_t word = simulated.y[place / shape.n()][place % shape.n()];
      const float expected = in_int8 ? static_cast<float>(static_cast<std::int32_t>(word)) / kStepsInOne
                                     : std::bit_cast<float>(word);
      const float found = problem.y(gemm, place / shape.n(), place % shape.n());
      if (found == expected || (std::isnan(found) && std::isnan(expected))) continue;
      ADD_FAILURE() << "GEMM " << gemm << ", output " << place << ": " << found << " for " << expected;
      return hits;
    }
  }
  return hits;
}

TEST_P(Conformance, BrokenElementsEqualTheSimulatedArrayBitForBit) {
  for (unsigned seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Problem problem = make(random_form(random, 3), seed);
    const Scenario scenario(random, seed % 2 == 0);
    const Count flips = run(problem, scenario.faults).tally.flips;
    EXPECT_EQ(flips, expect_as_simulated(problem, scenario));
  }
}

TEST_P(Conformance, DrawnFaultsComeOnTopOfBrokenElements) {
  for (unsigned seed = 0; seed < 45; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Problem problem = make(random_form(random, 3), seed);
    Scenario scenario(random, true);
    scenario.faults.ber = 300 / expected_draws(problem.form.shape, {1, scenario.faults.format});
    run(problem, scenario.faults);
    expect_as_simulated(problem, scenario);
  }
}

TEST_P(Conformance, RecomputingAndVotingMeetTheBrokenElementAgain) {
  const Protection recomputing{.uncorrectable = Uncorrectable::recompute, .range = {true, -1, 1}};
  Count recomputed = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Problem problem = make(random_form(random, 4), seed);
    const Scenario scenario(random, true);
    recomputed +=
        run(problem, scenario.faults, seed % 2 == 0 ? recomputing : Protection{.runs = 3}).tally.recomputed;
    expect_as_simulated(problem, scenario);
  }
  EXPECT_GT(recomputed, 100);
}

TEST_P(Conformance, ChecksumsRebuildTheRowOfOneBrokenElement) {
  const Problem problem = make({GemmShape::plain(8, 40, 24)});
  const std::vector<float> clean = problem.outputs;
  const SystolicArray array{4, 4};
  const Count number = array.number_of(1, 2);
  const FaultSettings faults{.format = format_named("int8"),
                             .model = {.kind = {Effect::stuck_at_1}, .bits = {1U << 16}},
                             .scales = {3, 3},
                             .broken = {array, &number, 1}};
  EXPECT_GT(run(problem, faults, {.checksums = true, .block = 4}).tally.corrected, 0);
  EXPECT_EQ(problem.outputs, clean);
}

}  // namespace
}  // namespace abft::test
