// The engine knows samples and measures, and nothing of top-1.
#include "engine/results/report.h"
#include "engine/run/setup.h"
#include "engine/tasks/classification.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

constexpr auto kMeasures = std::to_array<Measure>({
    {"top_2", "a", "Top-2"},
    {"clean_top_2", "b", "Clean top-2", "", Measure::Interval::proportion, false},
    {"top_2_drop", "c", "Drop", "", Measure::Interval::paired_difference},
    {"reordered", "d", "Reordered"},
    {"fp32_top_2", "e", "In fp32", "", Measure::Interval::none, false},
    {"runner_up", "f", "Right in second place"},
});

const TaskInfo kTopTwo{"top-2", "pictures", kMeasures,
                       [](const ModelInfo&, bool, Index, double) { return std::vector<std::string>(); }};

std::array<int, 2> best_two(std::span<const float> logits) {
  std::vector<std::pair<float, int>> ranked;
  for (const float logit : logits) ranked.emplace_back(-logit, ranked.size());
  std::ranges::sort(ranked);
  return {ranked[0].second, ranked[1].second};
}

// Another task on the same data, with a longer answer and one more measure.
class TopTwo final : public Task {
 public:
  explicit TopTwo(std::shared_ptr<const Task> images) : images_(std::move(images)) {}

  const TaskInfo& info() const override { return kTopTwo; }
  Index samples() const override { return images_->samples(); }
  std::span<const int> labels() const override { return images_->labels(); }
  std::string preparation() const override { return images_->preparation(); }
  Activations prepare(std::span<const Index> samples, int first_slot, int threads) const override {
    return images_->prepare(samples, first_slot, threads);
  }
  double change_between(std::span<const float> clean, std::span<const float> faulty) const override {
    return images_->change_between(clean, faulty);
  }
  int answer_size() const override { return 2; }
  void read(Index /*sample*/, std::span<const float> logits, std::span<int> answer) const override {
    std::ranges::copy(best_two(logits), answer.begin());
  }
  std::string title_of(int answer) const override { return std::to_string(answer); }
  int truth(Index sample, const Answers& /*answers*/) const override { return labels()[sample]; }
  void score(Index sample, const Answers& answers, std::span<Index> scores) const override {
    const auto right = [&](std::span<const int> answer) {
      return std::ranges::count(answer, labels()[sample]);
    };
    std::ranges::copy(std::array<Index, 6>{right(answers.faulty), right(answers.clean),
                                           right(answers.clean) - right(answers.faulty),
                                           std::ranges::equal(answers.faulty, answers.clean) ? 0 : 1,
                                           right(answers.in_fp32), right(answers.faulty.last(1))},
                      scores.begin());
  }

 private:
  std::shared_ptr<const Task> images_;
};

TEST(Tasks, AnotherTaskIsScoredAndReportedUnderItsOwnNames) {
  constexpr Index kSkipped = 5;
  constexpr Index kSamples = 200;
  Subject subject = abft::Setup().open({});
  subject.task = std::make_shared<TopTwo>(subject.task);
  const Config config{.defaults = {.method = Method::none, .ber = 1e-8, .format = NumberFormat::fixed(8, 8)}};
  Evaluator evaluator(subject, {kSkipped, kSamples}, {.keep_logits = true});
  const OrderedJson json = result_json(evaluator.run_info(), evaluator.evaluate(config));

  std::array<double, 2> right_in_place{};
  for (Index sample = 0; sample < kSamples; ++sample) {
    const std::array best = best_two(evaluator.logits_so_far(config).subspan(sample * 10, 10));
    for (const int place : {0, 1})
      right_in_place.at(place) += best.at(place) == subject.task->labels()[kSkipped + sample] ? 1 : 0;
  }
  ASSERT_GT(right_in_place[1], 0);
  EXPECT_EQ(json["runner_up"], right_in_place[1] / kSamples);
  EXPECT_EQ(json["top_2"], (right_in_place[0] + right_in_place[1]) / kSamples);
  EXPECT_GT(json["reordered"], 0);
  EXPECT_EQ(json["task"], "top-2");
  EXPECT_FALSE(json.contains("accuracy"));
}

TEST(Tasks, LogitsAreNotKeptUnlessTheyAreAskedFor) {
  const Subject subject = abft::Setup().open({});
  BatchRunner runner(subject, 0, 4, {}, 1);
  const PassResult result = subject.model->run(runner.start(0, {}));
  EXPECT_EQ(result.answers.size(), 4);
  EXPECT_TRUE(result.logits.empty());
}

TEST(Classification, LogitsThatAreNotFiniteAreWrong) {
  const Subject subject = abft::Setup().open({});
  const auto answer_to = [&](std::vector<float> logits) {
    std::array<int, 1> answer{};
    subject.task->read(0, logits, answer);
    return answer[0];
  };
  EXPECT_EQ(answer_to({0, 2, 1}), 1);
  EXPECT_EQ(answer_to({5, NAN, 0}), kNoPrediction);
  EXPECT_EQ(answer_to({INFINITY, 0, 0}), kNoPrediction);

  Dataset unlabelled = *subject.data;
  unlabelled.labels = {};
  const std::array none{kNoPrediction};
  std::array<Index, 5> scores{};
  Subject(subject.model, std::make_shared<Dataset>(unlabelled)).task->score(0, {none, none, none}, scores);
  EXPECT_THAT(scores, testing::Each(0));
}

}  // namespace
}  // namespace abft::test
