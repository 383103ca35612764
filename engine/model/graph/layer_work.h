#pragma once

#include "engine/model/graph/gemm_node.h"
#include "engine/model/graph/reports.h"

// Carries out a pass's actions at each GEMM, and collects what they report.
namespace abft {

// The calling thread's own, for the CPU or the simulator.
Backend& backend_of_this_thread(Device device);

class LayerWork {
 public:
  // The pass has to outlive this. Its tensors hold `batch` samples.
  LayerWork(const Pass& pass, Backend& backend, int batch, at::Device device, bool predicts_tokens);

  // Returns the layer's output, as the model reads it.
  at::Tensor run(const GemmKernel& kernel, int layer, const at::Tensor& x, const at::Tensor& w,
                 const at::Tensor& residual = {});

  // Waits for the device.
  void report_to(PassResult& result);
  int most_launches() const { return most_launches_; }

  // The rows of a whole batch that belong to the pass's samples, with an axis for those.
  at::Tensor of_samples(const at::Tensor& batch) const {
    return batch.unflatten(0, {batch_, -1}).slice(0, pass_.samples.begin, pass_.samples.end);
  }

  // Only on the CPU: LibTorch's threads share the samples out among themselves.
  bool uses_torchs_threads = false;

  // Optional. It sees the operands as faults have left them, and may change Y.
  std::function<void(const Product&)> after_checks;

 private:
  GemmBatch batch_of(const Gemm& gemm, Span samples) const;
  void run_job(LayerJob job, const Gemm& gemm, Span samples);
  void run_action(const GemmKernel& kernel, Product& product, std::size_t index, bool is_only_action);
  at::Tensor outputs_of_samples(const Product& product) const;
  void note_moments(const GemmNode& gemm, const Product& product, std::size_t index);

  const Pass& pass_;
  Backend& backend_;
  int batch_;
  bool predicts_tokens_;
  Idle idle_;  // Padding too.
  std::vector<Span> busy_;
  Reports<Tally> tallies_;
  Reports<std::uint8_t> unrepaired_;
  Reports<Survey> surveys_;
  Reports<Moments> moments_;
  std::vector<std::vector<float>> input_peaks_;
  int most_launches_ = 0;
};

}  // namespace abft
