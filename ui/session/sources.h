#pragma once

#include "engine/run/evaluator.h"
#include "engine/run/setup.h"
#include "ui/session/job_thread.h"
#include "ui/session/messages.h"

// The model and the data that the window has open, and the evaluator that measures them. Opening runs on
// another thread, and a failure leaves the earlier ones open.
namespace abft {

class Sources : public QObject {
  Q_OBJECT

 public:
  static constexpr Index kUsualSamples = 2000;

  Sources(Setup start, Messages& messages);

  const Setup& setup() const { return setup_; }
  const Evaluator* evaluator() const { return evaluator_.get(); }  // Null until something is open.
  const std::shared_ptr<Evaluator>& evaluator_for_jobs() const { return evaluator_; }
  std::span<const Layer> layers() const;
  bool is_opening() const { return opening_; }

  // It is read in the background, and so is empty for a moment after opening, unless one waits for it.
  const std::string& fingerprint() const { return fingerprint_; }
  void wait_for_fingerprint();

  // `then` runs last, with the fingerprint known.
  void open(const Setup& wanted, const std::function<void()>& then = {});
  void stop_opening();
  void select_samples(const Selection& selection);

 Q_SIGNALS:
  void about_to_open();
  void opened();
  void ready(const abft::Setup& wanted);  // After `opened`, once the views show the new layers.
  void open_failed(const QString& message, const abft::Setup& tried, bool mismatch);
  void opening_ended();  // By a failure or a stop.
  void samples_changed();
  void activity_changed(const QString& task, double share);  // A negative share is unknown.

 private:
  void adopt(const Setup& setup, std::shared_ptr<Evaluator> evaluator, const std::string& fingerprint);

  Messages& messages_;
  Setup setup_;
  std::shared_ptr<Evaluator> evaluator_;
  std::string fingerprint_;
  bool opening_ = false;
  JobThread opener_;
};

}  // namespace abft
