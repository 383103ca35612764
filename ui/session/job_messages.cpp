#include "ui/session/job_messages.h"

#include <QElapsedTimer>

#include "engine/common/error.h"
#include "ui/text.h"

namespace abft {

void post(QObject& receiver, const std::stop_token& stop, std::function<void()> step) {
  QMetaObject::invokeMethod(
      &receiver,
      [stop, step = std::move(step)] {
        if (!stop.stop_requested()) step();
      },
      Qt::QueuedConnection);
}

Monitor monitor_for(QObject& receiver, const std::stop_token& stop,
                    const std::function<void(const QString& task, double share)>& show) {
  constexpr int kMillisecondsApart = 100;
  const auto last = std::make_shared<std::atomic<qint64>>(0);
  QElapsedTimer clock;
  clock.start();
  return {stop, [=, &receiver](std::string_view task, std::uint64_t done, std::uint64_t total) {
            if (total > 0 && clock.elapsed() - *last < kMillisecondsApart) return;
            *last = clock.elapsed();
            const double share = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : -1;
            post(receiver, stop, [=, name = qt(std::string(task))] { show(name, share); });
          }};
}

QString message_of(const std::exception& error) { return qt(explain(error)); }

}  // namespace abft
