#include "ui/session/pins.h"

#include "engine/common/error.h"

namespace abft {
namespace {

constexpr std::size_t kMostPins = 100;

}  // namespace

Run as_pin(Run run) {
  Snapshot& results = run.results;
  results.current.layers.clear();
  results.current.surveys.clear();
  results.current.mistakes.clear();
  const std::optional<Method> own = results.curves.empty() ? std::nullopt : results.curves.front().method;
  std::erase_if(results.curves,
                [&](const Curve& curve) { return curve.method != own && curve.method != Method::accurate; });
  return run;
}

void Pins::pin() {
  messages_.attempt([&] {
    if (measurements_.current_is_stale())
      throw InputError("Nothing is measured for these settings yet. Pin the run once it has figures.");
    if (runs_.size() >= kMostPins) throw InputError("100 runs are pinned. Remove one first.");
    runs_.push_back(as_pin(measurements_.current_run()));
    modified_ = true;
    Q_EMIT changed();
    Q_EMIT messages_.informed(QString("Pinned as run %1.").arg(runs_.size()));
  });
}

void Pins::unpin(std::size_t index) {
  runs_.erase(runs_.begin() + static_cast<std::ptrdiff_t>(index));
  modified_ = true;
  Q_EMIT changed();
}

void Pins::set_saved(std::vector<Run> runs) {
  runs_ = std::move(runs);
  modified_ = false;
  Q_EMIT changed();
}

}  // namespace abft
