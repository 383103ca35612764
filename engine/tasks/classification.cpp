#include "engine/tasks/classification.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/tasks/data_task.h"
#include "engine/tasks/label_choice.h"
#include "engine/tasks/label_guard.h"
#include "engine/tasks/preprocessing_guard.h"

namespace abft {
namespace {

constexpr auto kMeasures = measures_of_right_answers({{
    {"Accuracy", "Top-1 accuracy with faults and protection."},
    {"Clean accuracy", "Top-1 accuracy without faults."},
    {"Drop", "Accuracy lost against the clean run on the same samples."},
    {"SDC rate", "Silent data corruption: the share of predictions that differ from the clean run's."},
    {"Clean accuracy in fp32", "What the number format is to be held against."},
    {"SDC with no warning",
     "Predictions that differ, though the protection saw nothing that it could not repair."},
    {"SDC after an unrepaired alarm",
     "Predictions that differ where the protection knew of a value that it could not repair."},
}});

std::vector<std::string> notes_on(const ModelInfo& model, bool labelled, Index images, double accuracy) {
  if (!labelled)
    return {
        "The data have no labels, so the clean predictions stand in: accuracy is agreement with the clean "
        "run in fp32. If the model is no classifier, give --max-error."};
  const double chance = 1.0 / model.classes.count;
  if (images < 16 || accuracy >= chance + std::min(0.1, 2 * chance + 0.02)) return {};
  return {fmt::format(
      "Clean accuracy is {}, near chance ({}). The labels or the preprocessing are probably wrong.",
      percent_text(accuracy, 1), percent_text(chance, 1))};
}

double logit_change(std::span<const float> clean, std::span<const float> faulty) {
  const auto mean_of = [](std::span<const float> logits) {
    return std::accumulate(logits.begin(), logits.end(), 0.0) / static_cast<double>(logits.size());
  };
  const double clean_mean = mean_of(clean);
  const double shift = mean_of(faulty) - clean_mean;
  double spread = std::numeric_limits<float>::min();
  double change = 0;
  for (std::size_t index = 0; index < clean.size(); ++index) {
    spread += std::pow(clean[index] - clean_mean, 2);
    change += std::pow(faulty[index] - shift - clean[index], 2);
  }
  return std::isfinite(change) ? change / spread : std::numeric_limits<double>::infinity();
}

// One folder of images may only be what an archive unpacked into, unless the model has such a class.
bool is_only_a_wrapper(const Labels& labels, const ModelInfo& model) try {
  if (labels.origin != Labels::Origin::folders || labels.names.size() != 1 || !labels.empty_folders.empty())
    return false;
  readings_of(labels, model.classes, model.source);
  return false;
} catch (const InputError&) {
  return model.source.classes.empty();
}

std::vector<int> checked_labels(const ModelInfo& model, const Dataset& data, CleanProbe& probe,
                                std::vector<std::string>& notes) {
  const Labels named = data.labels.named();
  const Reading reading =
      choose_reading(named, readings_of(named, model.classes, model.source), probe, notes);
  std::vector<int> labels = named.values;
  for (int& label : labels) label = reading.classes[label];
  check_assumed_levels(model, data, labels, probe);
  const auto evidence = better_assignment(named, reading, model.classes, probe);
  if (!evidence) return labels;
  if (!model.source.names_classes()) {
    throw InputError(
        "has labels that fit the model's classes far better in another order: " + *evidence +
        ". Correct the labels, or list them in the model's order with --classes, which then stands.");
  }
  notes.push_back("The order of --classes stands, though " + *evidence + '.');
  return labels;
}

class Classification final : public DataTask {
 public:
  Classification(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data,
                 std::vector<int> labels)
      : DataTask(std::move(model), std::move(data)), labels_(std::move(labels)) {}

  const TaskInfo& info() const override {
    if (model().text) return kClassificationOfText;
    return model().preprocessing.takes_pictures ? kClassification : kClassificationOfNumbers;
  }
  std::span<const int> labels() const override { return labels_; }

  int answer_size() const override { return 1; }

  void read(Index /*sample*/, std::span<const float> logits, std::span<int> answer) const override {
    const bool finite = std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); });
    answer[0] = finite ? class_of(logits, model()) : kNoPrediction;
  }

  bool has_close_calls() const override { return true; }

  float lead_in(std::span<const float> logits) const override {
    if (logits.size() == 1)
      return std::isfinite(logits[0]) ? std::abs(logits[0] - model().decision_level) : 0;
    float best = -INFINITY;
    float second = -INFINITY;
    for (const float logit : logits) {
      second = std::max(second, std::min(best, logit));
      best = std::max(best, logit);
    }
    return std::isfinite(best - second) ? best - second : 0;
  }

  // The squared change of the logits, over their own variance. A single one has no variance, so it gets 1.
  double change_between(std::span<const float> clean, std::span<const float> faulty) const override {
    if (clean.size() > 1) return logit_change(clean, faulty);
    const double scale = model().decision_level > 0 ? 0.25 : 1;
    const double change =
        std::pow(faulty[0] - clean[0], 2) / (std::pow(clean[0] - model().decision_level, 2) + scale * scale);
    return std::isfinite(change) ? change : INFINITY;
  }

  // Without labels, the clean predictions in fp32 stand in.
  int truth(Index sample, const Answers& answers) const override {
    return labels_.empty() ? answers.in_fp32[0] : labels_[sample];
  }

  // The model's name for the class, or else the data's.
  std::string title_of(int answer) const override {
    if (answer <= kNoPrediction) return "not finite";
    const std::vector<std::string>& own = model().classes.names;
    if (answer < std::ssize(own)) return own[answer].substr(0, own[answer].find(','));
    const std::vector<std::string>& titles =
        data().label_titles.empty() ? data().labels.names : data().label_titles;
    const auto sample = std::ranges::find(labels_, answer);
    if (sample == labels_.end() || titles.empty()) return "class " + std::to_string(answer);
    return titles.at(data().labels.values[sample - labels_.begin()]);
  }

  void score(Index sample, const Answers& answers, std::span<Index> scores) const override {
    const auto right = [&](std::span<const int> answer) {
      return answer[0] != kNoPrediction && answer[0] == truth(sample, answers) ? 1 : 0;
    };
    const int changed = answers.faulty[0] != answers.clean[0] ? 1 : 0;
    std::ranges::copy(
        std::array{right(answers.faulty), right(answers.clean), right(answers.clean) - right(answers.faulty),
                   changed, right(answers.in_fp32), answers.is_flagged ? 0 : changed,
                   answers.is_flagged ? changed : 0},
        scores.begin());
  }

 private:
  std::vector<int> labels_;  // The model's class for each image.
};

}  // namespace

const TaskInfo kClassification{"classification", "images", kMeasures, notes_on};
const TaskInfo kClassificationOfText{"classification-of-text", "texts", kMeasures, notes_on};
const TaskInfo kClassificationOfNumbers{"classification-of-numbers", "samples", kMeasures, notes_on};

std::shared_ptr<const Task> open_classification(std::shared_ptr<const Model> model,
                                                std::shared_ptr<const Dataset> data,
                                                std::vector<std::string>& notes, int threads,
                                                const Monitor& monitor) {
  const ModelInfo& info = model->info();
  std::vector<int> labels;
  within(data->name, [&] {
    if (!data->labels.not_classes.empty())
      throw InputError(data->labels.not_classes + " If the model is no classifier, give --max-error.");
    CleanProbe probe(*model, *data, threads, monitor);
    if (!data->labels.values.empty() && !is_only_a_wrapper(data->labels, info))
      labels = checked_labels(info, *data, probe, notes);
  });
  return std::make_shared<const Classification>(std::move(model), std::move(data), std::move(labels));
}

}  // namespace abft
