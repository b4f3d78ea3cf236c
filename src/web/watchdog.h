// Stops queries that nobody waits for any more.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "store/recording.h"

namespace dwell {

class QueryWatchdog {
 public:
  // `abandoned` is asked some fifty times a second, by another thread.
  explicit QueryWatchdog(std::function<bool()> abandoned);
  ~QueryWatchdog();

  // A sibling of `recording` that lives as long as this object, and whose queries throw once the
  // work is abandoned.
  const Recording& connect(const Recording& recording);
  bool fired() const { return fired_; }

 private:
  void watch();

  std::function<bool()> abandoned_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Recording> connections_;
  bool done_ = false;
  std::atomic<bool> fired_ = false;
  std::thread thread_;
};

}  // namespace dwell
