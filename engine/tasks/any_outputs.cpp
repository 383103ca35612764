#include "engine/tasks/any_outputs.h"

#include <algorithm>
#include <bit>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/tasks/data_task.h"

namespace abft {
namespace {

constexpr double kUsualMaxError = 0.01;
constexpr double kStepsOfGist = 100;  // For each factor of e.
constexpr double kSmallestError = 1e-12;

constexpr auto kOutputMeasures = measures_of_right_answers({{
    {"Intact outputs", "The share of samples whose outputs stay within the allowed error."},
    {"Intact without faults", "All samples, by definition."},
    {"Drop", "The same as the SDC rate, since no output can get better."},
    {"SDC rate",
     "Silent data corruption: the share of samples whose outputs differ from the clean run's by more than "
     "the allowed error."},
    {"Intact in fp32", "All samples, by definition."},
    {"SDC with no warning",
     "Outputs that differ, though the protection saw nothing that it could not repair."},
    {"SDC after an unrepaired alarm",
     "Outputs that differ where the protection knew of a value that it could not repair."},
}});

// Infinite where an output is not finite. An answer holds the outputs' bits.
template <class Bits>
double relative_error(std::span<const Bits> clean, std::span<const Bits> faulty) {
  if (std::ranges::equal(clean, faulty)) return 0;
  double squares = 0;
  double errors = 0;
  for (std::size_t index = 0; index < clean.size(); ++index) {
    const double right = std::bit_cast<float>(clean[index]);
    const double error = std::bit_cast<float>(faulty[index]) - right;
    squares += right * right;
    errors += error * error;
  }
  return errors == 0 ? 0 : std::isfinite(errors) ? std::sqrt(errors / squares) : INFINITY;
}

class AnyOutputs final : public DataTask {
 public:
  AnyOutputs(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data, double max_error)
      : DataTask(std::move(model), std::move(data)), max_error_(max_error) {}

  const TaskInfo& info() const override { return kAnyOutputs; }
  std::span<const int> labels() const override { return {}; }
  std::string preparation() const override { return DataTask::preparation() + ' ' + exact_text(max_error_); }
  int answer_size() const override { return model().outputs; }

  void read(Index /*sample*/, std::span<const float> outputs, std::span<int> answer) const override {
    std::ranges::transform(outputs, answer.begin(), [](float output) { return std::bit_cast<int>(output); });
  }

  void score(Index /*sample*/, const Answers& answers, std::span<Index> scores) const override {
    const int changed = relative_error(answers.clean, answers.faulty) > max_error_ ? 1 : 0;
    std::ranges::copy(std::array{1 - changed, 1, changed, changed, 1, answers.is_flagged ? 0 : changed,
                                 answers.is_flagged ? changed : 0},
                      scores.begin());
  }

  double change_between(std::span<const float> clean, std::span<const float> faulty) const override {
    return std::pow(relative_error(clean, faulty) / std::max(max_error_, kSmallestError), 2);
  }

  // 0 for intact outputs, and else the error on a logarithmic scale.
  int gist_of(std::span<const int> answer, std::span<const int> clean) const override {
    const double error = relative_error(clean, answer);
    if (std::isinf(error)) return kNoPrediction;
    return error <= max_error_
               ? 0
               : std::max(1, static_cast<int>(std::lround(kStepsOfGist * std::log(error / kSmallestError))));
  }
  int truth(Index /*sample*/, const Answers& /*answers*/) const override { return 0; }

  std::string title_of(int gist) const override {
    if (gist <= 0) return gist == 0 ? "intact" : "not finite";
    return "off by " + rounded_text(100 * kSmallestError * std::exp(gist / kStepsOfGist), 2) + '%';
  }

 private:
  double max_error_;
};

}  // namespace

const TaskInfo kAnyOutputs{"any-outputs", "samples", kOutputMeasures,
                           [](const ModelInfo&, bool, Index, double) { return std::vector<std::string>(); }};

std::shared_ptr<const Task> open_any_outputs(std::shared_ptr<const Model> model,
                                             std::shared_ptr<const Dataset> data,
                                             std::vector<std::string>& notes) {
  const std::string& given = model->info().source.max_error;
  const double max_error =
      given.empty() ? kUsualMaxError : within("--max-error", [&] { return parse_share(given); });
  notes.push_back("A sample counts as corrupted where its outputs differ from the clean run's by more than " +
                  rounded_text(100 * max_error) + "% of their norm." +
                  (given.empty() ? " Set that with --max-error." : ""));
  return std::make_shared<const AnyOutputs>(std::move(model), std::move(data), max_error);
}

}  // namespace abft
