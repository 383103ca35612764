#pragma once

#include <QObject>

#include "engine/common/progress.h"

// How a job on another thread speaks to the window.
namespace abft {

// Runs a step on the receiver's thread, unless its job has been stopped by then.
void post(QObject& receiver, const std::stop_token& stop, std::function<void()> step);

// Posts the job's progress, at most ten times a second. A negative share is unknown.
Monitor monitor_for(QObject& receiver, const std::stop_token& stop,
                    const std::function<void(const QString& task, double share)>& show);

QString message_of(const std::exception& error);

}  // namespace abft
