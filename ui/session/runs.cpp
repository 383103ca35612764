#include "ui/session/runs.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/results/printed_results.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr std::size_t kMostRuns = 100;

}  // namespace

void Runs::pin() {
  messages_.attempt([&] {
    if (!measurements_.current_is_final())
      throw InputError("Nothing is measured for these settings yet. Pin the run once it has figures.");
    add({as_pin(measurements_.current_run())});
    Q_EMIT messages_.informed("Pinned as “" + qt(runs_.back().name) +
                              "”. You can rename it on the Runs page.");
  });
}

void Runs::add(std::vector<Run> runs) {
  if (runs_.size() + runs.size() > kMostRuns)
    throw InputError("The window keeps at most 100 runs. Remove some first.");
  for (Run& run : runs) add_run(runs_, std::move(run));
  note_change();
}

void Runs::remove(std::size_t index) {
  runs_.erase(runs_.begin() + static_cast<std::ptrdiff_t>(index));
  note_change();
}

void Runs::rename(std::size_t index, const std::string& name) {
  const std::string wanted(trim(name));
  if (wanted == runs_.at(index).name) return;
  const bool is_free = !wanted.empty() && std::ranges::count(runs_, wanted, &Run::name) == 0;
  if (is_free) runs_[index].name = wanted;
  if (!is_free) Q_EMIT messages_.failed("A run needs a name that no other run has.");
  note_change();
}

void Runs::show(std::size_t index, bool is_shown) {
  if (std::exchange(runs_.at(index).is_shown, is_shown) != is_shown) note_change();
}

void Runs::set_saved(const std::vector<Run>& runs) {
  std::vector<Run> named;
  for (const Run& run : runs) add_run(named, run);
  runs_ = std::move(named);
  modified_ = false;
  Q_EMIT changed();
}

void Runs::note_change() {
  modified_ = true;
  Q_EMIT changed();
}

}  // namespace abft
