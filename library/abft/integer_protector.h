#pragma once

#include "abft/protector.h"

// The bit-exact reference for hardware that is built from an int8 export.
namespace abft {

// Checks and repairs Y = (W − weight zero point) · (X − input zero point) in exact integers, with the
// export's thresholds in accumulator steps. Errors are std::runtime_error. One thread uses it at a time.
class __attribute__((visibility("default"))) IntegerProtector {
 public:
  IntegerProtector(const std::string& exported_config, const std::string& layer);
  IntegerProtector(IntegerProtector&& other) noexcept;
  IntegerProtector& operator=(IntegerProtector&& other) noexcept;
  ~IntegerProtector();

  // The layer's shape: W is m × k, and X is k × n.
  int m() const;
  int k() const;
  int n() const;

  // A convolution's padding is the input's zero point.
  int weight_zero_point() const;
  int input_zero_point() const;

  // W and X are codes, and Y is the accumulators before any bias.
  void protect(Matrix<const std::int8_t> w, Matrix<const std::int8_t> x, Matrix<std::int32_t> y);

  Protector::Counts counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace abft
