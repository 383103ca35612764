#pragma once

#include <gtest/gtest.h>

#include <random>

#include "kernels/backend.h"

namespace abft::test {

enum class Target : std::uint8_t { cpu, cuda_sim, cuda };

inline constexpr NumberFormat kQ8 = NumberFormat::fixed(8, 8);

// A batch of GEMMs with random operands, laid out channels first or channels last.
class Problem {
 public:
  enum class Values : std::uint8_t { eighths, normal };  // Sums of eighths are exact in fp32.
  struct Form {
    GemmShape shape;
    int samples = 1;
    bool channels_last = true;
    Values values = Values::eighths;
  };

  Problem(const Form& form, unsigned seed);

  // Written without the kernels' views of X, as im2col would have it. k is in the weight's own order.
  Index weight_index(Index gemm, int row, int k) const;
  Index input_index(Index gemm, int channel_of_gemm, int v, int h) const;
  float w(Index gemm, int row, int k) const { return weights[weight_index(gemm, row, k)]; }
  float x(Index gemm, int k, int column) const;
  float& y(Index gemm, int row, int column) const { return batch[gemm].output(row, column); }
  void multiply() const;

  const Form form;
  std::vector<float> weights;
  std::vector<float> inputs;
  std::vector<float> outputs;
  GemmBatch batch;
};

Problem::Form random_form(std::mt19937& random, int shrink = 1);

FaultSettings with_flips_per_gemm(double flips, const GemmShape& shape, FaultSettings faults);

// Seeds 0 to 575 go through every format, site and kind, with four choices of bits. The BER is left at 0.
FaultSettings random_faults(unsigned seed);
inline constexpr unsigned kFaultModels = 576;

struct Report {
  Tally tally;
  Survey survey;
};

// Takes the problem to the back end's memory and back, so it changes the problem's values.
Report run_on(Backend& backend, const Problem& problem, const FaultSettings& faults,
              const Protection& protection, bool survey = false);

// Runs each test on every back end.
class Conformance : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;
  static Problem make(const Problem::Form& form, unsigned seed = 1) { return {form, seed}; }
  Report run(const Problem& problem, const FaultSettings& faults, const Protection& protection = {},
             bool survey = false) {
    return run_on(*backend_, problem, faults, protection, survey);
  }
  std::vector<float> round(const std::vector<float>& values, Encoding encoding);

  Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
};

// Within `tolerance`, or both not finite. A NaN never passes for a number.
testing::AssertionResult matches(double found, double expected, double tolerance);

}  // namespace abft::test
