#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <memory>

#include "kernels/common/number_format.h"
#include "kernels/common/operator_table.h"
#include "kernels/cuda/check.h"

namespace abft {
namespace {

// The instruction came with sm_80.
__device__ float as_tf32(float x) {
#if __CUDA_ARCH__ >= 800
  return nvcuda::wmma::__float_to_tf32(x);
#else
  constexpr NumberFormat kTf32 = format_named("tf32");
  return rounded(kTf32.operand(0), x);
#endif
}

template <class T>
__device__ double apply(int number, T x) {
  constexpr bool kDouble = sizeof(T) == sizeof(double);
#define ABFT_ENTRY(value) \
  if (number-- == 0) return static_cast<double>(value);
#define ABFT_MATH(name, ...) \
  ABFT_ENTRY(kDouble ? ::name(static_cast<double>(x)) : ::name##f(static_cast<float>(x)))
#define ABFT_INTRINSIC(name, ...) ABFT_ENTRY(name(static_cast<float>(x)))
#define ABFT_NARROW(name, format, expression) ABFT_ENTRY(expression)
#define ABFT_FORMULA(name, expression) ABFT_ENTRY(expression)
  ABFT_OPERATORS(ABFT_MATH, ABFT_MATH, ABFT_INTRINSIC, ABFT_INTRINSIC, ABFT_NARROW, ABFT_FORMULA)
  return 0;
}

template <class T>
__global__ void apply_to_all(int number, double* values, Index count) {
  const Index index = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) values[index] = apply(number, static_cast<T>(values[index]));
}

}  // namespace

void evaluate_on_cuda(int number, bool in_double, const double* inputs, double* results, Index count) {
  constexpr int kThreads = 128;
  double* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(double)));
  const std::unique_ptr<void, decltype(&cudaFree)> owner(values, cudaFree);
  check(cudaMemcpy(values, inputs, count * sizeof(double), cudaMemcpyHostToDevice));
  const auto blocks = static_cast<unsigned>(divide_up(count, Index{kThreads}));
  (in_double ? apply_to_all<double> : apply_to_all<float>)<<<blocks, kThreads>>>(number, values, count);
  check(cudaGetLastError());
  check(cudaMemcpy(results, values, count * sizeof(double), cudaMemcpyDeviceToHost));
}

}  // namespace abft
