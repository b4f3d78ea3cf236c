// A pool that waits for work for as long as a test likes, and then deadlocks.
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "workloads/workload.h"

namespace workload {

DWELL_NAMED void take_other_lock(std::mutex& other) {
  const Timed timed(__func__);
  other.lock();
}

// It never ends.
DWELL_WORKLOAD(pool_then_deadlock, "") {
  std::mutex queue;
  std::condition_variable work;
  bool has_work = false;
  std::mutex locks[2];
  std::atomic<int> holders = 0;
  const auto serve = [&](int own) {
    {
      std::unique_lock lock(queue);
      work.wait(lock, [&] { return has_work; });
    }
    locks[own].lock();
    for (++holders; holders < 2;) sched_yield();
    take_other_lock(locks[1 - own]);
  };
  const Thread left("left", [&] { serve(0); });
  const Thread right("right", [&] { serve(1); });
  say_ready();
  wait_until_told();
  const std::lock_guard lock(queue);
  has_work = true;
  work.notify_all();
}

}  // namespace workload
