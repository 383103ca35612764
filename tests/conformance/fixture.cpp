#include "tests/conformance/fixture.h"

#include <algorithm>
#include <array>

#include "kernels/cuda/cuda_device.h"
#include "kernels/simulator/simulator.h"

namespace abft::test {
namespace {

constexpr std::array kNames{"cpu", "cuda_sim", "cuda"};

}  // namespace

Problem::Problem(const Form& wanted, unsigned seed) : form(wanted) {
  const GemmShape& shape = form.shape;
  const Index m = shape.m;
  const Index k = shape.k();
  const Index n = shape.n();
  const Index channels = shape.channels;
  const Index gemms = shape.gemms;
  const Index width = shape.horizontal.size;
  const Index pixels = shape.vertical.size * width;
  weights.resize((form.shape.fixed_weight ? 1 : form.samples) * gemms * m * k);
  inputs.resize(form.samples * gemms * channels * pixels);
  outputs.resize(form.samples * gemms * m * n);
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  for (auto* operand : {&weights, &inputs}) {
    for (float& value : *operand)
      value = form.values == Values::normal ? normal(random) : std::round(8 * normal(random)) / 8;
  }
  const Index w_image = form.shape.fixed_weight ? 0 : gemms * m * k;
  const Index x_sample = gemms * channels * pixels;
  batch.samples = form.samples;
  batch.first = form.channels_last
                    ? Gemm{shape,
                           {weights.data(), w_image, m * k, k, channels, 1},
                           {inputs.data(), x_sample, channels, 1, gemms * channels * width, gemms * channels},
                           {outputs.data(), gemms * m * n, m, 1, gemms * m}}
                    : Gemm{shape,
                           {weights.data(), w_image, m * k, k, 1, shape.taps()},
                           {inputs.data(), x_sample, channels * pixels, pixels, width, 1},
                           {outputs.data(), gemms * m * n, m * n, n, 1}};
  multiply();
}

Index Problem::weight_index(Index gemm, int row, int k) const {
  const GemmShape& shape = form.shape;
  const int within_row = form.channels_last ? k % shape.taps() * shape.channels + k / shape.taps() : k;
  return ((shape.fixed_weight ? gemm % shape.gemms : gemm) * shape.m + row) * shape.k() + within_row;
}

float Problem::x(Index gemm, int k, int column) const {
  const GemmShape& shape = form.shape;
  const Axis& down = shape.vertical;
  const Axis& across = shape.horizontal;
  const int v =
      column / across.outputs * down.stride - down.padding + k / across.kernel % down.kernel * down.dilation;
  const int h =
      column % across.outputs * across.stride - across.padding + k % across.kernel * across.dilation;
  if (v < 0 || v >= down.size || h < 0 || h >= across.size) return 0;
  return inputs[input_index(gemm, k / shape.taps(), v, h)];
}

Index Problem::input_index(Index gemm, int channel_of_gemm, int v, int h) const {
  const GemmShape& shape = form.shape;
  const Index height = shape.vertical.size;
  const Index width = shape.horizontal.size;
  const Index channels = Index{shape.gemms} * shape.channels;
  const Index channel = gemm % shape.gemms * shape.channels + channel_of_gemm;
  const Index sample = gemm / shape.gemms;
  return form.channels_last ? ((sample * height + v) * width + h) * channels + channel
                            : ((sample * channels + channel) * height + v) * width + h;
}

void Problem::multiply() const {
  for (Index gemm = 0; gemm < batch.size(); ++gemm) {
    for (int row = 0; row < form.shape.m; ++row) {
      for (int column = 0; column < form.shape.n(); ++column) {
        float sum = 0;
        for (int k = 0; k < form.shape.k(); ++k) sum += w(gemm, row, k) * x(gemm, k, column);
        y(gemm, row, column) = sum;
      }
    }
  }
}

Problem::Form random_form(std::mt19937& random, int shrink) {
  const auto from = [&](int lowest, int highest) {
    return std::uniform_int_distribution(lowest, highest)(random);
  };
  const auto axis = [&] {
    const int kernel = from(1, 3);
    const int dilation = from(1, 2);
    return Axis::of(from(dilation * (kernel - 1) + 1, 9), kernel, from(1, 3), from(0, 3), dilation);
  };
  GemmShape shape =
      from(0, 2) == 0
          ? GemmShape::plain(from(1, 40 / shrink), from(1, 80 / shrink), from(1, 80 / shrink), from(1, 3))
          : GemmShape{from(1, 36 / shrink), from(1, 20 / shrink), axis(), axis(), from(1, 3)};
  if (from(0, 3) == 0) {
    // As most layers of real networks are, which have paths of their own.
    const Axis side = Axis::of(from(3, 9), 3, 1, from(0, 1));
    shape = {from(1, 20 / shrink), 16 * from(1, 2), side, side, from(1, 2)};
  }
  const int samples = from(1, 3);
  const bool channels_last = from(0, 1) == 0;
  shape.fixed_weight = from(0, 1) == 0;
  return {shape, samples, channels_last};
}

void Conformance::SetUp() {
  if (GetParam() == Target::cpu) backend_ = make_cpu_backend();
  if (GetParam() == Target::cuda_sim) backend_ = make_simulated_backend();
  if (GetParam() == Target::cuda && has_cuda_device()) backend_ = make_cuda_backend(nullptr);
  if (!backend_) GTEST_SKIP() << "There is no GPU.";
}

Report run_on(Backend& backend, const Problem& problem, const FaultSettings& faults,
              const Protection& protection, bool survey) {
  const GemmShape& shape = problem.form.shape;
  const Buffer w(backend, problem.weights);
  const Buffer x(backend, problem.inputs);
  const Buffer y(backend, problem.outputs);
  const auto fetch = [](const Buffer<float>& buffer, const std::vector<float>& values) {
    std::ranges::copy(buffer.to_host(), const_cast<float*>(values.data()));
  };
  const Buffer<Report> report(backend, 1);
  const Buffer<double> whole(backend, Index{shape.gemms} * shape.k());
  const Buffer<double> by_block(backend,
                                Index{shape.gemms} * shape.k() * Blocks(shape.m, protection.block).count);
  LayerJob job{problem.batch, faults, protection, {}, &report.data()->tally, &report.data()->survey};
  Gemm& first = job.batch.first;
  first.w.data = w.data();
  first.x.data = x.data();
  first.y.data = y.data();
  if (survey) job.surveying = problem.form.samples == 1 ? Surveying::histograms : Surveying::round_off;
  if (shape.fixed_weight) {
    backend.sum_weights(first, 0, whole.data());
    backend.sum_weights(first, protection.block, by_block.data());
    job.weight_sums = {whole.data(), by_block.data()};
  }
  if (job.corrupts_inputs()) {
    backend.corrupt_inputs(job);
    fetch(w, problem.weights);
    fetch(x, problem.inputs);
    problem.multiply();
    backend.copy(y.data(), problem.outputs.data(), problem.outputs.size() * sizeof(float));
  }
  backend.run(job);
  fetch(y, problem.outputs);
  return report.to_host().front();
}

std::vector<float> Conformance::round(const std::vector<float>& values, Encoding encoding) {
  const Buffer buffer(*backend_, values);
  backend_->round({buffer.data(), buffer.data(), std::ssize(values), encoding}, {});
  return buffer.to_host();
}

FaultSettings with_flips_per_gemm(double flips, const GemmShape& shape, FaultSettings faults) {
  faults.ber = 1;
  faults.ber = flips / std::max(expected_draws(shape, faults), 1.0);
  return faults;
}

FaultSettings random_faults(unsigned seed) {
  using enum FaultKind::Effect;
  constexpr std::array kFormats{format_named("fp32"), format_named("bf16"), format_named("fp16"),
                                format_named("tf32"), format_named("int8"), NumberFormat::fixed(8, 8)};
  constexpr std::array kKinds{FaultKind{flip}, FaultKind{stuck_at_0}, FaultKind{stuck_at_1},
                              FaultKind{flip, 3}};
  constexpr std::array kBits{BitChoice{}, BitChoice{0, true, false, true}, BitChoice{0, false, true},
                             BitChoice{0x40004070}};
  return {.format = kFormats.at(seed % 6),
          .seed = seed,
          .model = {kFaultSites.at(seed / 6 % 6).value, kKinds.at(seed / 36 % 4),
                    kBits.at(seed < 144 ? 0 : seed / 144 % 4)},
          .scales = {3, 4}};
}

testing::AssertionResult matches(double found, double expected, double tolerance) {
  if (std::isfinite(expected) ? std::fabs(found - expected) <= tolerance : !std::isfinite(found))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << found << " is not within " << tolerance << " of " << expected;
}

INSTANTIATE_TEST_SUITE_P(Backends, Conformance, testing::Values(Target::cpu, Target::cuda_sim, Target::cuda),
                         [](const auto& one) { return kNames.at(one.index); });

}  // namespace abft::test
