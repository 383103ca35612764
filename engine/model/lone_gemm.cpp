#include "engine/model/lone_gemm.h"

#include "engine/model/graph/gemm_node.h"
#include "engine/model/graph/reports.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

at::Tensor matrix_of(std::span<const float> values, int rows) {
  return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values)}).view({rows, -1});
}

}  // namespace

struct LoneGemm::Parts {
  at::Device device;
  GemmKernel kernel;
  std::unique_ptr<Backend> backend;

  Parts(GemmNode gemm, Device chosen)
      : device(tensors_on(chosen)), kernel(std::move(gemm), 1, chosen), backend(make_backend(chosen)) {}
};

LoneGemm::LoneGemm(int m, int k, int n, std::span<const float> w, Device device) {
  const TorchScope scope;
  parts_ = std::make_unique<Parts>(GemmNode{.weight = matrix_of(w, m).clone(),
                                            .x_sizes = {n, k},
                                            .y_sizes = {n, m},
                                            .scale = at::ones({m}),
                                            .shift = at::zeros({m})},
                                   choose_device(device).device);
}

LoneGemm::~LoneGemm() = default;

LoneGemm::Outcome LoneGemm::run(std::span<const float> x, const LayerAction& action, float error) const {
  const TorchScope scope;
  const GemmKernel& kernel = parts_->kernel;
  Backend& backend = *parts_->backend;
  const Reports<Tally> tally(1, parts_->device);
  const Reports<Survey> survey(1, parts_->device);
  Product product = kernel.operands(matrix_of(x, static_cast<int>(kernel.node().rows())).to(parts_->device),
                                    {}, action, backend);
  const HeldWeightSums sums = kernel.weight_sums(action, backend);
  const auto multiply = [&] {
    kernel.multiply(product, backend);
    if (error != 0) product.y[0][0].add_(error);
  };
  const auto protect = [&] {
    backend.run({{kernel.view(product)},
                 action.faults,
                 action.protection,
                 sums.pointers(),
                 tally[0],
                 survey[0],
                 action.surveying});
  };
  const std::vector<double> seconds = backend.seconds_of({multiply, protect});
  Outcome outcome{.gemm_seconds = seconds[0], .check_seconds = seconds[1]};
  const at::Tensor y = product.y.cpu();
  outcome.y.assign(y.const_data_ptr<float>(), y.const_data_ptr<float>() + y.numel());
  outcome.tally = tally.to_host().front();
  outcome.peaks = survey.to_host().front().peaks;
  return outcome;
}

}  // namespace abft
