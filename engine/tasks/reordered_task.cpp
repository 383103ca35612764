#include "engine/tasks/reordered_task.h"

#include <algorithm>

namespace abft {
namespace {

class ReorderedTask final : public Task {
 public:
  ReorderedTask(std::shared_ptr<const Task> task, std::shared_ptr<const std::vector<Index>> order)
      : task_(std::move(task)), order_(std::move(order)) {}

  const Task& in_file_order() const override { return *task_; }
  const TaskInfo& info() const override { return task_->info(); }
  Index samples() const override { return task_->samples(); }
  Index samples_worth(Index images, Index fewest) const override {
    return task_->samples_worth(images, fewest);
  }
  int length_of(Index sample) const override { return task_->length_of(order_->at(sample)); }
  std::span<const int> labels() const override { return task_->labels(); }
  std::string preparation() const override { return task_->preparation(); }
  int answer_size() const override { return task_->answer_size(); }
  std::string title_of(int answer) const override { return task_->title_of(answer); }

  double change_between(std::span<const float> clean, std::span<const float> faulty) const override {
    return task_->change_between(clean, faulty);
  }
  int gist_of(std::span<const int> answer, std::span<const int> clean) const override {
    return task_->gist_of(answer, clean);
  }
  Activations prepare(std::span<const Index> samples, int first_slot, int threads) const override {
    std::vector<Index> own(samples.size());
    std::ranges::transform(samples, own.begin(), [&](Index sample) { return order_->at(sample); });
    return task_->prepare(own, first_slot, threads);
  }
  void read(Index sample, std::span<const float> logits, std::span<int> answer) const override {
    task_->read(order_->at(sample), logits, answer);
  }
  void score(Index sample, const Answers& answers, std::span<Index> scores) const override {
    task_->score(order_->at(sample), answers, scores);
  }
  int truth(Index sample, const Answers& answers) const override {
    return task_->truth(order_->at(sample), answers);
  }

 private:
  std::shared_ptr<const Task> task_;
  std::shared_ptr<const std::vector<Index>> order_;
};

}  // namespace

std::shared_ptr<const Task> reordered(std::shared_ptr<const Task> task,
                                      std::shared_ptr<const std::vector<Index>> order) {
  return std::make_shared<const ReorderedTask>(std::move(task), std::move(order));
}

}  // namespace abft
