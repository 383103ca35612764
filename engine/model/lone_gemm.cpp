#include "engine/model/lone_gemm.h"

#include "engine/common/stopwatch.h"
#include "engine/model/graph/reports.h"
#include "engine/model/graph/site.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

at::Tensor matrix_of(std::span<const float> values, int rows) {
  return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values)}).view({rows, -1});
}

}  // namespace

struct LoneGemm::Parts {
  at::Device device;
  SiteKernel kernel;
  std::unique_ptr<Backend> backend;

  Parts(Site site, Device chosen)
      : device(tensors_on(chosen)), kernel(std::move(site), 1, chosen), backend(make_backend(chosen)) {}
};

LoneGemm::LoneGemm(int m, int k, int n, std::span<const float> w, Device device) {
  const TorchScope scope;
  parts_ = std::make_unique<Parts>(Site{.weight = matrix_of(w, m).clone(),
                                        .x_sizes = {n, k},
                                        .y_sizes = {n, m},
                                        .scale = at::ones({m}),
                                        .shift = at::zeros({m})},
                                   choose_device(device).device);
}

LoneGemm::~LoneGemm() = default;

LoneGemm::Outcome LoneGemm::run(std::span<const float> x, const LayerTask& task, float error) const {
  const TorchScope scope;
  const SiteKernel& kernel = parts_->kernel;
  Backend& backend = *parts_->backend;
  const Reports<Tally> tally(1, parts_->device);
  const Reports<Survey> survey(1, parts_->device);
  Product product = kernel.operands(matrix_of(x, static_cast<int>(kernel.site().rows())).to(parts_->device),
                                    {}, task, backend);
  const auto seconds_of = [&](const std::function<void()>& step) {
    backend.wait();
    const Stopwatch watch;
    step();
    backend.wait();
    return watch.seconds();
  };
  Outcome outcome{.gemm_seconds = seconds_of([&] { kernel.multiply(product, backend); })};
  if (error != 0) product.y[0][0].add_(error);
  const Gemm gemm = kernel.view(product);
  const HeldWeightSums sums = kernel.weight_sums(task, backend);
  outcome.check_seconds = seconds_of([&] {
    backend.run({{gemm}, task.faults, task.protection, sums.pointers(), tally[0], survey[0], task.surveying});
  });
  const at::Tensor y = product.y.cpu();
  outcome.y.assign(y.const_data_ptr<float>(), y.const_data_ptr<float>() + y.numel());
  outcome.tally = tally.to_host().front();
  outcome.peaks = survey.to_host().front().peaks;
  return outcome;
}

}  // namespace abft
