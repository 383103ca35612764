#include <fmt/format.h>

#include <algorithm>

#include "engine/numerics/lab_report.h"

namespace abft::numerics {
namespace {

constexpr std::string_view kInC = R"(/* {summary}
   cc {file} -lm && ./a.out */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

typedef {type} T;
{helper}
int main(void) {{
  volatile T input = {input:a};
  const T x = input;
  printf("{name}(%.17g) = %.17g, and the truth rounds to {truth}\n", (double)x, (double)({expression}));
  return 0;
}}
)";

constexpr std::string_view kNarrowingInC = R"(
static float narrowed(float x, int dropped, unsigned ties_away) {
  unsigned bits;
  memcpy(&bits, &x, sizeof bits);
  bits = (bits + (1u << (dropped - 1)) - 1 + ((ties_away | bits >> dropped) & 1)) >> dropped << dropped;
  memcpy(&x, &bits, sizeof bits);
  return x;
}
#define as_bf16(x) narrowed(x, 16, 0)
#define as_tf32(x) narrowed(x, 13, 1)
)";

constexpr std::string_view kInCuda = R"(// {summary}
// nvcc -arch=native {file} && ./a.out
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>

using T = {type};
#define as_tf32 nvcuda::wmma::__float_to_tf32

__global__ void show(T x) {{
  printf("{name}(%.17g) = %.17g, and the truth rounds to {truth}\n", (double)x, (double)({expression}));
}}

int main() {{
  show<<<1, 1>>>({input:a});
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}}
)";

constexpr std::string_view kInPython = R"(# {summary}
import torch

# A whole vector, as PyTorch treats a few values with other code.
x = torch.full((64,), float.fromhex("{input:a}"), dtype=torch.{type}, device="{device}")
print(f"{name}({{x[0].item():.17g}}) = {{({expression})[0].item():.17g}}, and the truth rounds to {truth}")
)";

}  // namespace

Reproducer reproducer_of(const LabReport& report, const Listed& listed) {
  const Operator& op = report.operators[listed.trial->op];
  const Implementation& implementation = report.implementation_in(*listed.trial);
  const Sample& example = listed.finding->example;
  const std::string kind = (example.verdict.documented ? "documented " : "") +
                           std::string(kKindNames.at(static_cast<std::size_t>(example.verdict.kind)));
  const auto language = static_cast<std::size_t>(implementation.language);
  std::string file = fmt::format("{}-{}-{}{}", op.name, implementation.backend, kind,
                                 std::array{".c", ".cu", ".py"}.at(language));
  std::ranges::replace(file, ' ', '-');
  using fmt::arg;
  return {file, fmt::format(fmt::runtime(std::array{kInC, kInCuda, kInPython}.at(language)),
                            arg("summary", fmt::format("{} in {}: {}. It gave {:.17g}.", op.name,
                                                       implementation.backend, kind, example.result)),
                            arg("file", file), arg("type", op.in_double ? "double" : "float"),
                            arg("name", op.name), arg("input", example.input),
                            arg("helper", implementation.expression.starts_with("as_") ? kNarrowingInC : ""),
                            arg("truth", fmt::format("{:.17g}", example.truth.rounded)),
                            arg("expression", implementation.expression),
                            arg("device", implementation.on_gpu ? "cuda" : "cpu"))};
}

}  // namespace abft::numerics
