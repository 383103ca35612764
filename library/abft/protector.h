#pragma once

#include <cstdint>
#include <memory>
#include <string>

// Checks and repairs the results of your own GEMMs, with the settings of an exported config.
namespace abft {

template <class T>
struct Matrix {
  T* data = nullptr;
  int rows = 0;
  int columns = 0;
  std::int64_t row_step = columns;  // In elements. As they start, the matrix is row-major.
  std::int64_t column_step = 1;
};

// Checks and repairs Y = W · X after your own GEMM, with one layer's settings from an exported config. Errors
// are std::runtime_error. One thread uses it at a time.
class __attribute__((visibility("default"))) Protector {
 public:
  struct OnGpu {
    void* stream = nullptr;  // A cudaStream_t. All matrices are then in the GPU's memory.
  };

  // Since it was made.
  struct Counts {
    std::uint64_t alarms = 0;  // GEMMs, and those of them whose operands were too large to judge.
    std::uint64_t poisoned = 0;
    std::uint64_t corrected = 0;  // The rest are elements of Y.
    std::uint64_t zeroed = 0;     // Or clamped, where the config says so.
    std::uint64_t ignored = 0;
    std::uint64_t recomputed = 0;
  };

  Protector(const std::string& exported_config, const std::string& layer);
  Protector(const std::string& exported_config, const std::string& layer, OnGpu gpu);
  Protector(Protector&& other) noexcept;
  Protector& operator=(Protector&& other) noexcept;
  ~Protector();

  // The layer's shape: W is m × k, and X is k × n.
  int m() const;
  int k() const;
  int n() const;

  // Optional, for a weight that stays as it is: its sums are taken once, now.
  void fix_weight(Matrix<const float> w);

  // Raises the round-off floors to suit your GEMM. Give it some dozens of results that are known to be sound.
  void calibrate(Matrix<const float> w, Matrix<const float> x, Matrix<const float> y);

  // On a GPU, it only queues its work.
  void protect(Matrix<const float> w, Matrix<const float> x, Matrix<float> y);

  // On a GPU, it waits for that work.
  Counts counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace abft
