#include "ui/session/sources.h"

namespace abft {
namespace {

std::shared_ptr<Evaluator> make_evaluator(Subject subject, Selection selection, int threads) {
  if (!selection.samples) selection.samples = Sources::kUsualSamples;
  return std::make_shared<Evaluator>(std::move(subject), selection, EvaluatorOptions{.threads = threads});
}

}  // namespace

Sources::Sources(Setup start, Messages& messages) : messages_(messages), setup_(std::move(start)) {
  setup_.config_path.clear();
}

std::span<const Layer> Sources::layers() const {
  return evaluator_ ? evaluator_->subject().info().layers : std::span<const Layer>();
}

void Sources::wait_for_fingerprint() {
  if (fingerprint_.empty()) fingerprint_ = evaluator_->subject().fingerprint();
}

void Sources::open(const Setup& wanted, const std::function<void()>& then) {
  // These belong to this window, whatever a file was made with.
  Setup setup = wanted;
  setup.device = setup_.device;
  setup.threads = setup_.threads;
  opening_ = true;
  Q_EMIT activity_changed("Opening", -1);
  opener_.submit([this, setup, then](const std::stop_token& stop) {
    bool both_opened = false;
    try {
      const Monitor monitor = monitor_for(
          *this, stop, [this](const QString& task, double share) { Q_EMIT activity_changed(task, share); });
      const auto [model, data] = setup.open_parts(monitor);
      both_opened = true;
      Subject subject(model, data, setup.threads, monitor);
      both_opened = false;
      const auto note = setup.config_path.empty() ? std::nullopt : setup.check_config(subject.info());
      if (note) subject.notes.push_back(*note);
      const std::string fingerprint = then ? subject.fingerprint(monitor) : "";
      post(*this, stop,
           [=, this, evaluator = make_evaluator(std::move(subject), setup.selection, setup.threads)] {
             adopt(setup, evaluator, fingerprint);
             if (then) then();
           });
    } catch (const std::exception& error) {
      post(*this, stop, [this, setup, both_opened, message = message_of(error)] {
        opening_ = false;
        Q_EMIT open_failed(message, setup, both_opened);
        Q_EMIT opening_ended();
      });
    }
  });
}

void Sources::stop_opening() {
  opener_.stop();
  opening_ = false;
  Q_EMIT opening_ended();
}

void Sources::adopt(const Setup& setup, std::shared_ptr<Evaluator> evaluator,
                    const std::string& fingerprint) {
  Q_EMIT about_to_open();
  opening_ = false;
  setup_ = setup;
  setup_.data = evaluator->subject().data->name;
  setup_.config_path.clear();
  evaluator_.swap(evaluator);
  fingerprint_ = fingerprint;
  // Freeing the old caches takes a moment, which the window should not wait for.
  opener_.submit([this, old = std::move(evaluator),
                  subject = evaluator_->subject()](const std::stop_token& stop) mutable {
    old.reset();
    try {
      post(*this, stop, [this, read = subject.fingerprint({stop})] { fingerprint_ = read; });
    } catch (const std::exception& error) {
      post(*this, stop, [this, message = message_of(error)] { Q_EMIT messages_.failed(message); });
    }
  });
  Q_EMIT opened();
  Q_EMIT ready(setup);
}

void Sources::select_samples(const Selection& selection) {
  if (!evaluator_ || selection == evaluator_->selection()) return;
  messages_.attempt([&] {
    evaluator_ = make_evaluator(evaluator_->subject(), selection, setup_.threads);
    setup_.selection = selection;
    Q_EMIT samples_changed();
  });
}

}  // namespace abft
