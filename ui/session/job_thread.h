#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace abft {

// Runs one job at a time, at low priority. A new job stops the one that runs and replaces the one that waits.
class JobThread {
 public:
  using Job = std::function<void(const std::stop_token&)>;

  JobThread();
  JobThread(const JobThread&) = delete;
  JobThread& operator=(const JobThread&) = delete;
  ~JobThread() { stop(); }

  void submit(Job job);
  void stop() { submit({}); }

 private:
  void work(const std::stop_token& closing);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  Job waiting_;
  std::stop_source running_;
  std::jthread thread_;
};

}  // namespace abft
