#pragma once

#include "engine/model/model_info.h"
#include "engine/model/pass.h"

// Runs a single GEMM without a model, for benchmarks and the numerics lab.
namespace abft {

// A linear layer by itself, on the path that a model's layers take.
class LoneGemm {
 public:
  struct Outcome {
    std::vector<float> y;
    Tally tally;
    Peaks peaks;
    double gemm_seconds = 0;   // The library's alone,
    double check_seconds = 0;  // and what the action adds.
  };

  // W is M rows of K, X is N rows of K, and Y is N rows of M.
  LoneGemm(int m, int k, int n, std::span<const float> w, Device device);
  ~LoneGemm();

  // `error` is added to the first output before the checks.
  Outcome run(std::span<const float> x, const LayerAction& action, float error = 0) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace abft
