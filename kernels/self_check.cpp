#include "kernels/self_check.h"

#include <algorithm>
#include <random>

#include "kernels/common/checksums.h"

namespace abft {
namespace {

struct Case {
  const char* name;
  GemmShape shape;
  int samples;
  double flips;  // In each GEMM.
  FaultModel faults;
  Protection protection;
};

std::vector<Case> cases() {
  const Axis side = Axis::of(6, 3, 1, 1);
  const GemmShape convolution{12, 8, side, side};
  const GemmShape depthwise{1, 1, Axis::of(7, 3, 2, 1), Axis::of(7, 3, 2, 1), 6};
  const GemmShape attention = GemmShape::plain(11, 7, 13, 2, false);
  const Protection untiled{true, 0, Uncorrectable::zero, 0.5, 0.5, 0.5};
  const Protection tiled{true, 4, Uncorrectable::recompute, 0.5, 0.5, 0.5};
  Protection guarded = tiled;
  guarded.guided = true;
  guarded.range = {true, -30, 30};
  Protection weighted = tiled;
  weighted.weighted = true;
  return {
      {"weighted checksums", convolution, 2, 30, {}, weighted},
      {"a convolution with tiles", convolution, 4, 20, {}, tiled},
      {"the guided search", convolution, 2, 30, {}, guarded},
      {"a vote", convolution, 5, 120, {}, {.runs = 3}},
      {"two runs", convolution, 2, 120, {}, {.runs = 2}},
      {"a depthwise convolution", depthwise, 3, 2, {}, untiled},
      {"a long linear layer", GemmShape::plain(5, 1100, 2), 12, 1, {}, untiled},
      {"faults in stored weights", convolution, 2, 3, {.site = site_named("weights")}, tiled},
      {"false alarms", attention, 11, 0.3, {.site = site_named("outputs"), .faulty_checks = true}, untiled},
      {"attention with faulty checks", attention, 4, 40, {.faulty_checks = true}, tiled}};
}

struct Outcome {
  std::vector<float> y;
  Tally tally;

  bool operator==(const Outcome&) const = default;
};

// With channels last, and the GEMMs of a sample side by side.
GemmBatch batch_of(const Case& test, const float* w, const float* x, float* y) {
  const GemmShape& shape = test.shape;
  const Index k = shape.k();
  const Index channels = Index{shape.gemms} * shape.channels;
  const Index rows = Index{shape.gemms} * shape.m;
  return {{shape,
           {w, shape.fixed_weight ? 0 : rows * k, shape.m * k, k, shape.channels, 1},
           {x, shape.gemms * static_cast<Index>(shape.input_values()), shape.channels, 1,
            channels * shape.horizontal.size, channels},
           {y, rows * shape.n(), shape.m, 1, rows}},
          test.samples};
}

Outcome run(const Case& test, Backend& backend) {
  const GemmShape& shape = test.shape;
  const Index gemms = Index{test.samples} * shape.gemms;
  std::minstd_rand random(shape.k());
  const auto quarters = [&](Index count) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random() % 17) / 4 - 2; });
    return values;
  };
  const std::vector<float> w = quarters(gemms * shape.m * shape.k());
  const std::vector<float> x = quarters(gemms * static_cast<Index>(shape.input_values()));
  std::vector<float> y(gemms * shape.m * shape.n());
  const GemmBatch on_host = batch_of(test, w.data(), x.data(), y.data());
  for (Index at = 0; at < std::ssize(y); ++at) {
    const Gemm gemm = on_host[at / shape.m / shape.n()];
    const auto row = static_cast<int>(at % shape.m);
    const auto column = static_cast<int>(at / shape.m % shape.n());
    gemm.output(row, column) = static_cast<float>(PlainMath::running_sum(gemm, row, column, shape.k() - 1));
  }

  const Buffer its_w(backend, w);
  const Buffer its_x(backend, x);
  const Buffer its_y(backend, y);
  const Buffer<Tally> tally(backend, 1);
  const Buffer<double> whole(backend, Index{shape.gemms} * shape.k());
  const Buffer<double> by_block(backend, Index{shape.gemms} * shape.m * shape.k());
  LayerJob job{batch_of(test, its_w.data(), its_x.data(), its_y.data()),
               {.ber = 1, .format = NumberFormat::fixed(8, 8), .model = test.faults},
               test.protection,
               {},
               tally.data()};
  job.faults.ber = test.flips / expected_draws(shape, job.faults);
  if (shape.fixed_weight) {
    backend.sum_weights(job.batch.first, 0, whole.data());
    backend.sum_weights(job.batch.first, test.protection.block, by_block.data());
    job.weight_sums = {whole.data(), by_block.data()};
  }
  backend.run(job);
  // Any values serve as the scales and the shifts.
  const int channels = shape.gemms * shape.m;
  backend.finish(its_y.data(), std::ssize(y) / channels, channels, {its_w.data(), its_x.data()});
  backend.round({its_y.data(), its_y.data(), std::ssize(y), format_named("fp16").operand(0)}, {});
  return {its_y.to_host(), tally.to_host().front()};
}

}  // namespace

std::optional<std::string> difference_from_cpu(Backend& backend) {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  for (const Case& test : cases()) {
    if (run(test, backend) != run(test, *cpu)) return std::string("they differ from the CPU in ") + test.name;
  }
  return std::nullopt;
}

}  // namespace abft
