// For each finding, a program with that problem. With the argument `healthy` it is mended.
#include <fcntl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string_view>

#include "workloads/workload.h"

namespace workload {
namespace {

bool healthy(Arguments arguments) {
  return !arguments.empty() && std::string_view(arguments.back()) == "healthy";
}

void in_threads(const char* name, int count, const std::function<void()>& body) {
  std::deque<Thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(name, body);
}

// Blocks in read, as on a server's answer.
void await_answer(Nanos duration) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec once{.it_value = {duration / kSecond, duration % kSecond}};
  std::uint64_t expired = 0;
  require(timerfd_settime(timer, 0, &once, nullptr) == 0 && read(timer, &expired, 8) == 8, "timer");
  close(timer);
}

struct JobQueue {
  std::mutex mutex;
  std::condition_variable has_job;
  std::condition_variable has_room;
  int jobs = 0;
  bool closed = false;
};

}  // namespace

std::mutex inventory_mutex;

DWELL_NAMED void update_inventory(bool unlock_first) {
  const Timed timed(__func__);
  std::unique_lock lock(inventory_mutex);
  if (unlock_first) lock.unlock();
  await_answer(5 * kMillisecond);
}

DWELL_WORKLOAD(finding_hot_lock, "[healthy]") {
  in_threads("clerk", 8, [&] {
    for (int i = 0; i < 10; ++i) update_inventory(healthy(arguments));
  });
}

// Eight threads want one CPU all the time, or two take turns.
DWELL_WORKLOAD(finding_cpu_starvation, "[healthy]") {
  if (!healthy(arguments)) pin_to_one_cpu();
  std::atomic<Nanos> turn = 0;
  in_threads("cruncher", healthy(arguments) ? 2 : 8, [&] {
    if (healthy(arguments)) await_answer(turn += 150 * kMillisecond);
    spin_for((healthy(arguments) ? 5 : 400) * kMillisecond);
  });
}

// To be run under a limit of a tenth of a CPU.
DWELL_WORKLOAD(finding_throttling, "[healthy]") {
  if (healthy(arguments)) await_answer(400 * kMillisecond);
  spin_for((healthy(arguments) ? 1 : 600) * kMillisecond);
}

DWELL_NAMED void submit_to_pool(JobQueue& queue) {
  const Timed timed(__func__);
  std::unique_lock lock(queue.mutex);
  queue.has_room.wait(lock, [&] { return queue.jobs < 2; });
  ++queue.jobs;
  lock.unlock();
  queue.has_job.notify_one();
}

DWELL_NAMED bool await_pool_job(JobQueue& queue) {
  const Timed timed(__func__);
  std::unique_lock lock(queue.mutex);
  queue.has_job.wait(lock, [&] { return queue.jobs > 0 || queue.closed; });
  if (queue.jobs == 0) return false;
  --queue.jobs;
  lock.unlock();
  queue.has_room.notify_one();
  return true;
}

// The clients have work for six workers.
DWELL_WORKLOAD(finding_saturated_pool, "[healthy]") {
  JobQueue queue;
  std::deque<Thread> workers;
  for (int i = healthy(arguments) ? 24 : 2; i > 0; --i) {
    workers.emplace_back("worker", [&] {
      while (await_pool_job(queue)) await_answer(20 * kMillisecond);
    });
  }
  in_threads("client", 6, [&] {
    for (int i = 0; i < 14; ++i) {
      submit_to_pool(queue);
      await_answer(20 * kMillisecond);
    }
  });
  const std::lock_guard lock(queue.mutex);
  queue.closed = true;
  queue.has_job.notify_all();
}

DWELL_NAMED void commit_record(int file, bool sync) {
  const Timed timed(__func__);
  static char record[16 << 20];
  record[0] = 1;
  require(pwrite(file, record, sizeof record, 0) > 0 && (!sync || fsync(file) == 0), "commit");
}

// It syncs every record, or leaves that to the kernel.
DWELL_WORKLOAD(finding_slow_fsync, "FOLDER [healthy]") {
  const int file = open(arguments[0], O_TMPFILE | O_WRONLY, 0600);
  require(file >= 0, arguments[0]);
  for (const Nanos end = now() + 600 * kMillisecond; now() < end;) {
    commit_record(file, !healthy(arguments));
    if (healthy(arguments)) await_answer(20 * kMillisecond);
  }
  close(file);
}

DWELL_NAMED void poll_for_result(const std::atomic<bool>& done) {
  const Timed timed(__func__);
  while (!done) sleep_for(5 * kMillisecond);
}

// The healthy one joins the thread instead.
DWELL_WORKLOAD(finding_sleep_polling, "[healthy]") {
  std::atomic<bool> done = false;
  const Thread fetcher("fetcher", [&] {
    await_answer(500 * kMillisecond);
    done = true;
  });
  if (!healthy(arguments)) poll_for_result(done);
}

DWELL_NAMED void prepare_input() {
  const Timed timed(__func__);
  spin_for(800 * kMillisecond);
}

DWELL_WORKLOAD(finding_serial_phase, "[healthy]") {
  in_threads("preparer", healthy(arguments) ? 2 : 1, prepare_input);
  in_threads("solver", 2, [] { spin_for(200 * kMillisecond); });
}

}  // namespace workload
