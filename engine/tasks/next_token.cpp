#include "engine/tasks/next_token.h"

#include <algorithm>
#include <bit>

#include "engine/common/text.h"
#include "engine/model/token_summary.h"
#include "engine/tasks/data_task.h"

namespace abft {
namespace {

using enum Measure::Interval;
using enum Measure::Scale;

constexpr Index kStepsInScore = 1 << 24;
constexpr Index kTokensWorthAnImage = 4;

constexpr auto kTokenMeasures = std::to_array<Measure>({
    {"perplexity", "loss", "Perplexity",
     "e to the mean loss of a token, with faults and protection. Lower is better.", mean, true, exponential},
    {"clean_perplexity", "clean_loss", "Clean perplexity", "The same without faults.", mean, false,
     exponential},
    {"perplexity_rise", "added_loss", "Perplexity rise",
     "How far the perplexity is above the clean run's on the same windows.", paired_difference, true, rise},
    {"sdc_rate", "changed", "SDC rate",
     "Silent data corruption: the share of positions whose likeliest token differs from the clean run's.",
     failure_rate},
    {"fp32_clean_perplexity", "fp32_loss", "Clean perplexity in fp32",
     "What the number format is to be held against.", none, false, exponential},
    {"accuracy", "right", "Next-token accuracy", "How often the likeliest token is the one that comes."},
    {"clean_accuracy", "clean_right", "Clean next-token accuracy", "The same without faults.", proportion,
     false},
    {"drop", "lost", "Drop in accuracy", "Next-token accuracy lost against the clean run.",
     paired_difference},
    {"kl_divergence", "divergence", "KL divergence",
     "From the clean run's probabilities, in nats for each position.", paired_difference, true, plain, true},
    {"non_finite_rate", "not_finite", "Logits not finite",
     "The share of positions with Inf or NaN among their logits. Each counts as wrong, with the worst loss.",
     failure_rate},
    {"silent_rate", "changed_silently", "SDC with no warning",
     "Changed positions in windows where the protection saw nothing that it could not repair.", failure_rate},
    {"flagged_rate", "changed_flagged", "SDC after an unrepaired alarm",
     "Changed positions in windows where the protection knew of a value that it could not repair.",
     failure_rate},
});

std::vector<std::string> notes_on_text(const ModelInfo& /*model*/, bool /*labelled*/, Index /*windows*/,
                                       double perplexity) {
  constexpr double kPoorPerplexity = 2000;
  if (!(perplexity > kPoorPerplexity)) return {};
  return {"Clean perplexity is " + rounded_text(perplexity) +
          ". The tokenizer is probably not the model's own, or the model is untrained."};
}

// An answer holds the bits of a window's outputs.
template <class Bits>
TokenSummary summary_at(std::span<const Bits> window, Index position) {
  const auto value = [&](int place) {
    return std::bit_cast<float>(window[position * kValuesInSummary + place]);
  };
  return {value(0), value(1), value(2)};
}

class NextToken final : public DataTask {
 public:
  using DataTask::DataTask;

  const TaskInfo& info() const override { return kNextToken; }
  std::span<const int> labels() const override { return {}; }
  int answer_size() const override { return positions() * kValuesInSummary; }

  Index samples_worth(Index images, Index fewest) const override {
    return std::clamp<Index>(divide_up<Index>(images * kTokensWorthAnImage, positions()),
                             std::min(fewest, images), images);
  }

  void read(Index /*sample*/, std::span<const float> outputs, std::span<int> answer) const override {
    std::ranges::transform(outputs, answer.begin(), [](float output) { return std::bit_cast<int>(output); });
  }

  void score(Index sample, const Answers& answers, std::span<Index> scores) const override {
    const std::vector<Token> tokens = tokens_of(data(), sample);
    const auto mean_of = [&](std::span<const int> answer, auto value_of) {
      double sum = 0;
      for (int position = 0; position < positions(); ++position)
        sum += value_of(summary_at(answer, position), position);
      return static_cast<Index>(std::llround(sum / positions() * kStepsInScore));
    };
    using At = const TokenSummary&;
    const auto loss = [](At at, int /*position*/) { return at.loss; };
    const auto is_right = [&](At at, int position) {
      return static_cast<Token>(at.top) == tokens[position + 1];
    };
    const Index changed = mean_of(answers.faulty, [&](At at, int position) {
      return at.top != summary_at(answers.clean, position).top;
    });
    const Index divergence = mean_of(answers.faulty, [](At at, int /*position*/) { return at.divergence; });
    std::ranges::copy(std::array{mean_of(answers.faulty, loss), mean_of(answers.clean, loss),
                                 mean_of(answers.faulty, loss) - mean_of(answers.clean, loss), changed,
                                 mean_of(answers.in_fp32, loss), mean_of(answers.faulty, is_right),
                                 mean_of(answers.clean, is_right),
                                 mean_of(answers.clean, is_right) - mean_of(answers.faulty, is_right),
                                 std::max<Index>(divergence, 0),
                                 mean_of(answers.faulty, [](At at, int /*position*/) { return at.top < 0; }),
                                 answers.is_flagged ? 0 : changed, answers.is_flagged ? changed : 0},
                      scores.begin());
  }

  // For small errors, half of this is about the KL divergence, and so about the rise in perplexity.
  double change_between(std::span<const float> clean, std::span<const float> faulty) const override {
    double squares = 0;
    for (int position = 0; position < positions(); ++position)
      squares += std::pow(summary_at(faulty, position).loss - summary_at(clean, position).loss, 2);
    return squares / positions();
  }

  std::vector<ChangedToken> changed_tokens(const Answers& answers) const override {
    std::vector<ChangedToken> changed;
    for (int position = 0; position < positions(); ++position) {
      const auto top_in = [&](std::span<const int> answer) {
        return static_cast<Token>(summary_at(answer, position).top);
      };
      if (top_in(answers.faulty) != top_in(answers.clean))
        changed.push_back({position + 1, top_in(answers.clean), top_in(answers.faulty)});
    }
    return changed;
  }

  // The number of positions that changed.
  int gist_of(std::span<const int> answer, std::span<const int> clean) const override {
    return static_cast<int>(changed_tokens({answer, clean}).size());
  }
  int truth(Index /*sample*/, const Answers& /*answers*/) const override { return 0; }
  std::string title_of(int changed) const override {
    return changed == 0 ? "unchanged"
                        : std::to_string(changed) + " of " + std::to_string(positions()) + " changed";
  }

 private:
  int positions() const { return model().input.width - 1; }
};

}  // namespace

const TaskInfo kNextToken{"next-token", "windows", kTokenMeasures, notes_on_text, kStepsInScore};

std::shared_ptr<const Task> open_next_token(std::shared_ptr<const Model> model,
                                            std::shared_ptr<const Dataset> data) {
  return std::make_shared<const NextToken>(std::move(model), std::move(data));
}

}  // namespace abft
