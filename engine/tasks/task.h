#pragma once

#include "engine/data/dataset.h"
#include "engine/model/model.h"
#include "engine/tasks/task_info.h"

// A task joins a model to a data set. It says what a sample is, how the model's outputs are scored, and which
// measures result. Everything above it speaks only of samples and measures.
namespace abft {

inline constexpr int kNoPrediction = -1;  // Where an output is not finite. It is never right.

// One sample's answers, as the task's reader left them.
struct Answers {
  std::span<const int> faulty;
  std::span<const int> clean;  // In the same number formats.
  std::span<const int> in_fp32;
  bool is_flagged = false;  // The protection met a value that it could not repair.
};

// A position in a window at which the faults changed the likeliest next token.
struct ChangedToken {
  int position = 0;  // Of the token that was to be predicted.
  Token clean = 0;
  Token faulty = 0;  // Or kNoPrediction.

  bool operator==(const ChangedToken&) const = default;
};

class Task : public LogitReader {
 public:
  virtual const TaskInfo& info() const = 0;
  virtual Index samples() const = 0;

  // How many samples tell about as much as so many images do, where one has many answers.
  virtual Index samples_worth(Index images, Index /*fewest*/) const { return images; }

  // Its tokens, where texts differ in length.
  virtual int length_of(Index /*sample*/) const { return 0; }

  virtual const Task& in_file_order() const { return *this; }

  // A label for each sample, in file order, among which calibration takes turns. Empty where the data have
  // none.
  virtual std::span<const int> labels() const = 0;

  // Describes how the data become inputs, for the fingerprint of a run.
  virtual std::string preparation() const = 0;

  // Loads these samples into one batch, from a slot on.
  virtual Activations prepare(std::span<const Index> samples, int first_slot, int threads) const = 0;

  // Writes a score for each measure, for one trial. They are whole numbers, so that they add up exactly.
  virtual void score(Index sample, const Answers& answers, std::span<Index> scores) const = 0;

  // How far faults have moved a sample's outputs, as a square. Around 1, its answer tends to change.
  virtual double change_between(std::span<const float> clean, std::span<const float> faulty) const = 0;

  // One number for an answer, and one for the right answer, for lists of mistakes.
  virtual int gist_of(std::span<const int> answer, std::span<const int> /*clean*/) const { return answer[0]; }
  virtual int truth(Index sample, const Answers& answers) const = 0;

  virtual std::vector<ChangedToken> changed_tokens(const Answers& /*answers*/) const { return {}; }

  // How far a sample's answer is ahead of the next best, for a task that has such a thing.
  virtual bool has_close_calls() const { return false; }
  virtual float lead_in(std::span<const float> /*logits*/) const { return 0; }

  // What such a number stands for, in a word or two.
  virtual std::string title_of(int answer) const = 0;
};

// The task that fits the two. It may run the model on a few samples to check that they belong together, and
// adds what the user should know to `notes`. 0 threads means all.
std::shared_ptr<const Task> open_task(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data,
                                      std::vector<std::string>& notes, int threads, const Monitor& monitor);

}  // namespace abft
