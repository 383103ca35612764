#pragma once

#include <map>
#include <mutex>

#include "engine/run/clean_batch.h"
#include "engine/run/point.h"
#include "engine/run/subject.h"

// Runs single batches, and caches their inputs and activations so that later passes can skip work.
namespace abft {

// Bytes. Each cache keeps the first batches that fit, since estimates start from those.
struct MemoryBudget {
  std::size_t inputs = std::size_t{1} << 30;
  std::size_t activations = std::size_t{1} << 30;
  std::size_t products = std::size_t{1} << 29;  // Of the batches that a sweep is working on.
};

// A point's actions, one for each layer.
struct Plan {
  std::shared_ptr<const PointKey> key;
  std::vector<LayerAction> actions;

  // Set where a pass needs the clean run's: for samples that meet no fault, or to compare its logits with.
  // That clean run has it too.
  std::shared_ptr<const Plan> clean;
  bool skips_samples = false;

  int remembered_layers = 0;  // These are as in a Pass.
  bool keep_logits = false;
  bool keep_whole_logits = false;
  bool record_expectation = false;
};

// Runs plans on the batches of a range of samples, from the latest cached activations that still hold.
// Sample i always sits in slot i mod the batch size, so its result does not depend on the range.
class BatchRunner {
 public:
  BatchRunner(const Subject& subject, Index first_sample, Index samples, MemoryBudget budget,
              int decoding_threads);

  Index batches() const { return batches_for(end_ - begin_); }
  Index batches_for(Index samples) const;
  Index samples_before(Index batch) const;

  // These two are thread-safe. The pass that `start` gives has no actions yet.
  PassResult run(const Plan& plan, Index batch, int trial, const Monitor& monitor,
                 ProductMemory* memory = nullptr);
  Pass start(Index batch, const Monitor& monitor);

  // Once a batch's passes are done, frees its expectation, and its inputs if they are over the budget.
  void release(Index batch);

  // The GEMM nodes that passes have run so far; those skipped by resuming do not count.
  Count layers_run() const { return layers_run_; }

 private:
  struct Input {
    std::mutex mutex;
    Activations activations;
    std::mutex clean_mutex;
    std::map<PointKey, CleanBatch> clean;
  };
  // The last pass of a point that is shown in detail over one batch, with its kept activations.
  struct CachedPass {
    std::shared_ptr<const PointKey> key;
    PassResult pass;
    std::size_t bytes = 0;
  };
  using CachePlace = std::pair<Index, int>;

  std::shared_ptr<Input> entry_of(Index batch);
  CleanBatch clean_result(const Plan& clean, Index batch, const Monitor& monitor, ProductMemory* memory);
  Pass pass_over(Index batch, const Monitor& monitor) const;
  Activations input(Index batch, const Pass& pass);
  std::shared_ptr<const CachedPass> cached_at(CachePlace place);
  void keep(CachePlace place, CachedPass cached);

  const Subject& subject_;
  Index begin_;
  Index end_;
  Index batch_size_;
  MemoryBudget budget_;
  int decoding_threads_;  // For each batch.
  std::vector<int> cached_layers_;
  std::atomic<Count> layers_run_ = 0;

  std::mutex mutex_;
  std::map<Index, std::shared_ptr<Input>> inputs_;
  std::map<CachePlace, std::shared_ptr<const CachedPass>> cached_passes_;
  std::size_t cached_bytes_ = 0;
};

}  // namespace abft
