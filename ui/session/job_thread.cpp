#include "ui/session/job_thread.h"

#include <sys/resource.h>
#include <unistd.h>

#include <utility>

namespace abft {

JobThread::JobThread() : thread_([this](const std::stop_token& closing) { work(closing); }) {}

void JobThread::submit(Job job) {
  const std::scoped_lock lock(mutex_);
  running_.request_stop();
  waiting_ = std::move(job);
  wake_.notify_one();
}

void JobThread::work(const std::stop_token& closing) {
  // Workers inherit this, so the window stays smooth with every core busy.
  constexpr int kNiceness = 10;
  setpriority(PRIO_PROCESS, gettid(), kNiceness);
  while (true) {
    std::unique_lock lock(mutex_);
    if (!wake_.wait(lock, closing, [this] { return waiting_ != nullptr; })) return;
    const Job job = std::exchange(waiting_, {});
    running_ = {};
    const std::stop_token stop = running_.get_token();
    lock.unlock();
    job(stop);
  }
}

}  // namespace abft
