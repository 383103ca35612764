#pragma once

#include "engine/common/progress.h"
#include "engine/model/model_info.h"
#include "engine/numerics/kernel_check.h"
#include "engine/numerics/verdict.h"

// Searches for inputs on which a math library departs from exact arithmetic.
namespace abft::numerics {

struct LabJob {
  static constexpr int kMostInputs = 100'000;
  static constexpr int kMostRuns = 100;

  std::vector<std::string> operators;  // Empty: all, and our own kernels too.
  int inputs = 100;
  int runs = 3;
  std::uint64_t seed = 1;
  std::optional<double> start;
  bool exhaustive = false;  // Every float, in place of mutations.
  Device device = Device::automatic;
  int threads = 0;
};

double parse_start(std::string_view text);

struct Sample {
  double input = 0;
  double result = 0;
  Truth truth;
  Verdict verdict;

  double ulps() const { return ulps_off(truth, result); }
};

// All inputs at which one implementation gets one verdict.
struct Finding {
  Sample example;  // The first where it is documented, and else the worst.
  Count inputs = 0;
  std::optional<double> onset;  // Its neighbour towards a sound input is free of it.
};

// One implementation of one operator.
struct Trial {
  std::size_t op = 0;  // Places in the report's operators, and in that one's implementations.
  std::size_t implementation = 0;
  Count inputs = 0;
  std::vector<Sample> samples;  // Of an exhaustive run, the worst in each stretch of inputs.
  std::vector<Finding> findings;
  Count differing = 0;  // Results that are not those of the operator's first implementation,
  Count closer = 0;     // and those of them that are closer to the truth.
  double seconds_each = 0;

  double largest_ulps() const;  // Among the finite ones.
};

struct LabReport {
  std::vector<Operator> operators;
  std::vector<Trial> trials;
  std::vector<std::string> advisories;
  std::vector<KernelCheck> kernels;

  const Implementation& implementation_in(const Trial& trial) const {
    return operators[trial.op].implementations[trial.implementation];
  }
};

LabReport run_lab(const LabJob& job, const Monitor& monitor = {});

// One trial for each implementation.
std::vector<Trial> test_operator(const Operator& op, const LabJob& job, const Monitor& monitor = {});

Sample sample_at(const Operator& op, const Implementation& implementation, double input);

}  // namespace abft::numerics
