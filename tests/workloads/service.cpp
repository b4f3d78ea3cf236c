// A little of everything that a trace holds, for as long as it takes to make a large one.
#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "workloads/workload.h"

namespace workload {
namespace {

std::mutex queue_mutex;
std::condition_variable request_queued;
std::int64_t queued = 0;
bool closing = false;
std::mutex ledger_mutex;

}  // namespace

DWELL_NAMED bool take_job() {
  std::unique_lock lock(queue_mutex);
  request_queued.wait(lock, [] { return queued > 0 || closing; });
  return queued-- > 0;
}

DWELL_NAMED void do_job(int journal, std::int64_t count, const Pipe& done) {
  {
    const std::lock_guard lock(ledger_mutex);
    if (count % 4 == 0) sched_yield();
    if (count % 500 == 0) require(pwrite(journal, "x", 1, 0) == 1 && fsync(journal) == 0, "fsync");
  }
  done.send();
}

// A pool of 64 threads takes jobs in batches, shares a mutex, and now and then syncs a file.
DWELL_WORKLOAD(busy_service, "FOLDER [BATCHES]") {
  constexpr int kWorkers = 64;
  constexpr int kBatch = 8;
  const int journal = open(arguments[0], O_TMPFILE | O_WRONLY, 0600);
  require(journal >= 0, arguments[0]);
  const Pipe done;
  std::deque<Thread> workers;
  for (int i = 0; i < kWorkers; ++i) {
    workers.emplace_back("worker", [&] {
      for (std::int64_t count = 1; take_job(); ++count) do_job(journal, count, done);
    });
  }
  for (std::int64_t batch = number(arguments, 1, 66'000); batch > 0; --batch) {
    for (int job = 0; job < kBatch; ++job) {
      const std::lock_guard lock(queue_mutex);
      ++queued;
      request_queued.notify_one();
    }
    for (int job = 0; job < kBatch; ++job) done.receive();
  }
  const std::lock_guard lock(queue_mutex);
  closing = true;
  request_queued.notify_all();
}

}  // namespace workload
