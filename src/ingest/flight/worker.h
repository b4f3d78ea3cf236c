// A thread that does one slow job at a time, while its owner goes on draining events.
#pragma once

#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "ingest/signals_blocked.h"

namespace dwell::flight {

// The thread is kept, since a recording of the whole machine would list one for each job.
template <class Outcome>
class Worker {
 public:
  explicit Worker(const char* name) {
    const SignalsBlocked blocked;
    thread_ = std::thread([this] { run(); });
    pthread_setname_np(thread_.native_handle(), name);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Lets the job finish.
  ~Worker() {
    if (busy()) outcome_.wait();
    hand_over({});
    thread_.join();
  }

  // From start() until take().
  bool busy() const { return outcome_.valid(); }
  bool done() const {
    return busy() && outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  template <class Work>
  void start(Work work) {
    Job job(std::move(work));
    outcome_ = job.get_future();
    hand_over(std::move(job));
  }
  // Waits for the job, and throws what it threw.
  Outcome take() { return outcome_.get(); }

 private:
  using Job = std::packaged_task<Outcome()>;

  void hand_over(Job job) {
    const std::lock_guard lock(mutex_);
    job_ = std::move(job);
    handed_over_ = true;
    changed_.notify_one();
  }

  void run() {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return std::exchange(handed_over_, false); });
      Job job = std::move(job_);
      lock.unlock();
      if (!job.valid()) return;
      job();
    }
  }

  std::future<Outcome> outcome_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Job job_;
  bool handed_over_ = false;
  std::thread thread_;
};

}  // namespace dwell::flight
