#include "abft/protector.h"

#include <algorithm>

#include "engine/common/error.h"
#include "kernels/cuda/cuda_device.h"
#include "library/exported_layer.h"

namespace abft {
struct Protector::State {
  ShippedLayer layer;
  std::unique_ptr<Backend> backend;
  Buffer<Tally> tally{*backend, 1};
  // The whole's, and then each block's.
  Buffer<double> weight_sums{
      *backend, Index{layer.sizes[1]} * (1 + Blocks(layer.sizes[0], layer.protection.block).count)};
  const float* fixed_weight = nullptr;

  Gemm view_of(const Matrix<const float>& w) const {
    const auto [m, k, n] = layer.sizes;
    check_matrix(layer, "W", w, m, k);
    return {GemmShape::plain(m, k, n, 1, w.data == fixed_weight),
            {.data = w.data, .row = w.row_step, .tap = k * w.column_step, .channel = w.column_step}};
  }

  LayerJob job_for(const Matrix<const float>& w, const Matrix<const float>& x, const Matrix<float>& y) {
    Gemm gemm = view_of(w);
    check_matrix(layer, "X", x, gemm.shape.k(), gemm.shape.n());
    check_matrix(layer, "Y", y, gemm.shape.m, gemm.shape.n());
    gemm.x = {.data = x.data, .channel = x.row_step, .horizontal = x.column_step};
    gemm.y = {.data = y.data, .row = y.row_step, .column = y.column_step};
    const WeightSums sums = gemm.shape.fixed_weight
                                ? WeightSums{weight_sums.data(), weight_sums.data() + gemm.shape.k()}
                                : WeightSums();
    return {.batch = {gemm}, .protection = layer.protection, .weight_sums = sums, .tally = tally.data()};
  }
};

Protector::Protector(const std::string& exported_config, const std::string& layer)
    : state_(new State{read_layer(exported_config, layer), make_cpu_backend()}) {}

Protector::Protector(const std::string& exported_config, const std::string& layer, OnGpu gpu)
    : state_(new State{read_layer(exported_config, layer), make_cuda_backend(gpu.stream)}) {}

Protector::Protector(Protector&& other) noexcept = default;
Protector& Protector::operator=(Protector&& other) noexcept = default;
Protector::~Protector() = default;

int Protector::m() const { return state_->layer.sizes[0]; }
int Protector::k() const { return state_->layer.sizes[1]; }
int Protector::n() const { return state_->layer.sizes[2]; }

void Protector::fix_weight(Matrix<const float> w) {
  const Gemm gemm = state_->view_of(w);
  const int block = state_->layer.protection.block;
  state_->backend->sum_weights(gemm, 0, state_->weight_sums.data());
  state_->backend->sum_weights(gemm, block, state_->weight_sums.data() + k());
  state_->fixed_weight = w.data;
}

void Protector::calibrate(Matrix<const float> w, Matrix<const float> x, Matrix<const float> y) {
  Protection& protection = state_->layer.protection;
  const Buffer<Survey> survey(*state_->backend, 1);
  LayerJob job =
      state_->job_for(w, x, {const_cast<float*>(y.data), y.rows, y.columns, y.row_step, y.column_step});
  job.protection = {.block = protection.block};
  job.survey = survey.data();
  job.surveying = Surveying::round_off;
  state_->backend->run(job);
  const Calibration found{.peaks = survey.to_host().front().peaks};
  if (!std::isfinite(found.gemm_floor()))
    throw InputError("A result to calibrate on is not finite. Give sound ones.");
  raise_to(protection.gemm_threshold, found.gemm_floor());
  raise_to(protection.tile_threshold, found.tile_floor());
  raise_to(protection.line_threshold, found.line_floor());
  raise_to(protection.round_off, found.line_floor());
}

void Protector::protect(Matrix<const float> w, Matrix<const float> x, Matrix<float> y) {
  state_->backend->run(state_->job_for(w, x, y));
}

Protector::Counts Protector::counts() const { return counts_in(state_->tally.to_host().front()); }

}  // namespace abft
