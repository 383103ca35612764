#include "engine/tasks/classification.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/tasks/label_choice.h"
#include "engine/tasks/label_guard.h"
#include "engine/tasks/preprocessing_guard.h"

namespace abft {
namespace {

constexpr auto kMeasures = std::to_array<Measure>({
    {"accuracy", "right", "Accuracy", "Top-1 accuracy with faults and protection."},
    {"clean_accuracy", "clean_right", "Clean accuracy", "Top-1 accuracy without faults.",
     Measure::Interval::proportion, false},
    {"drop", "lost", "Drop", "Accuracy lost against the clean run on the same images.",
     Measure::Interval::paired_difference},
    {"sdc_rate", "changed", "SDC rate",
     "Silent data corruption: the share of predictions that differ from the clean run's.",
     Measure::Interval::failure_rate},
    {"fp32_clean_accuracy", "fp32_right", "Clean accuracy in fp32",
     "What the number format is to be held against.", Measure::Interval::none, false},
    {"silent_rate", "changed_silently", "SDC with no warning",
     "Predictions that differ, though the protection saw nothing that it could not repair.",
     Measure::Interval::failure_rate},
    {"flagged_rate", "changed_flagged", "SDC after an unrepaired alarm",
     "Predictions that differ where the protection knew of a value that it could not repair.",
     Measure::Interval::failure_rate},
});

std::vector<std::string> notes_on(const ModelInfo& model, bool labelled, Index images, double accuracy) {
  if (!labelled)
    return {
        "The data have no labels, so the clean predictions stand in: accuracy is agreement with the clean "
        "run in fp32."};
  const double chance = 1.0 / model.classes.count;
  if (images < 16 || accuracy >= chance + std::min(0.1, 2 * chance + 0.02)) return {};
  return {fmt::format(
      "Clean accuracy is {}, near chance ({}). The labels or the preprocessing are probably wrong.",
      percent_text(accuracy, 1), percent_text(chance, 1))};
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

class Classification final : public Task {
 public:
  Classification(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data,
                 std::vector<int> labels)
      : model_(std::move(model)), data_(std::move(data)), labels_(std::move(labels)) {}

  const TaskInfo& info() const override { return kClassification; }
  Index samples() const override { return data_->size; }
  std::span<const int> labels() const override { return labels_; }

  std::string preparation() const override {
    const Preprocessing& steps = model_->info().preprocessing;
    return fmt::format("{} {} {} {} {} {} {} {} {} {}", fmt::join(steps.size.list(), ","),
                       fmt::join(steps.mean, ","), fmt::join(steps.deviation, ","), steps.white,
                       steps.bicubic, static_cast<int>(steps.resizing.value_or(Resizing::keep_aspect)),
                       steps.crop.value_or(0), fmt::join(steps.resized, ","), steps.crop_rounds_down,
                       steps.whole_at_input_size);
  }

  Activations prepare(std::span<const Index> images, int first_slot, int threads) const override {
    const auto load = [&](int slot) {
      return data_->load(images[slot - first_slot], model_->info().input.channels);
    };
    return within(data_->name, [&] {
      return model_->prepare({first_slot, first_slot + static_cast<int>(images.size())}, load, threads);
    });
  }

  int answer_size() const override { return 1; }

  void read(Index /*sample*/, std::span<const float> logits, std::span<int> answer) const override {
    const bool finite = std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); });
    answer[0] = finite ? static_cast<int>(std::ranges::max_element(logits) - logits.begin()) : kNoPrediction;
  }

  bool has_close_calls() const override { return true; }

  float lead_in(std::span<const float> logits) const override {
    float best = -INFINITY;
    float second = -INFINITY;
    for (const float logit : logits) {
      second = std::max(second, std::min(best, logit));
      best = std::max(best, logit);
    }
    return std::isfinite(best - second) ? best - second : 0;
  }

  // Without labels, the clean predictions in fp32 stand in.
  int truth(Index sample, const Answers& answers) const override {
    return labels_.empty() ? answers.in_fp32[0] : labels_[sample];
  }

  // The model's name for the class, or else the data's.
  std::string title_of(int answer) const override {
    if (answer <= kNoPrediction) return "not finite";
    const std::vector<std::string>& own = model_->info().classes.names;
    if (answer < std::ssize(own)) return own[answer].substr(0, own[answer].find(','));
    const std::vector<std::string>& titles =
        data_->labels.names.empty() ? data_->label_titles : data_->labels.names;
    const auto sample = std::ranges::find(labels_, answer);
    if (sample == labels_.end() || titles.empty()) return "class " + std::to_string(answer);
    return titles.at(data_->labels.values[sample - labels_.begin()]);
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
  std::shared_ptr<const Model> model_;
  std::shared_ptr<const Dataset> data_;
  std::vector<int> labels_;  // The model's class for each image.
};

}  // namespace

const TaskInfo kClassification{"classification", "images", kMeasures, notes_on};

std::shared_ptr<const Task> open_classification(std::shared_ptr<const Model> model,
                                                std::shared_ptr<const Dataset> data,
                                                std::vector<std::string>& notes, int threads,
                                                const Monitor& monitor) {
  const ModelInfo& info = model->info();
  std::vector<int> labels;
  within(data->name, [&] {
    if (data->image_size && data->image_size->channels != info.input.channels) {
      throw InputError(fmt::format(
          "has images of {}, but {} takes {}. Give a model and data that belong together.",
          size_text(data->image_size->list()), printable(info.source.name), size_text(info.input.list())));
    }
    check_assumed_size(info, *data, notes);
    CleanProbe probe(*model, *data, threads, monitor);
    if (!data->labels.values.empty()) labels = checked_labels(info, *data, probe, notes);
  });
  return std::make_shared<const Classification>(std::move(model), std::move(data), std::move(labels));
}

}  // namespace abft
