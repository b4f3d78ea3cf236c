// What agents watch.
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "workloads/workload.h"

namespace workload {

DWELL_NAMED void take_order(std::mutex& ledger) {
  const Timed timed(__func__);
  const std::lock_guard lock(ledger);
}

// It sleeps only briefly, so the one who waits for it has the only long wait.
DWELL_NAMED void compact_ledger(std::mutex& ledger, std::atomic<bool>& held, Nanos length) {
  const Timed timed(__func__);
  const std::lock_guard lock(ledger);
  held = true;
  for (const Nanos end = now() + length; now() < end;) {
    spin_for(20 * kMicrosecond);
    sleep_for(kMillisecond);
  }
}

// Two threads wake each other some 50,000 times a second, as far as the machine lets them. Once
// told, a third waits for a lock for that many milliseconds; once told again, all end.
DWELL_WORKLOAD(stall_among_short_waits, "[MILLISECONDS]") {
  constexpr int kRoundsEachMillisecond = 25;
  const Pipe there, back;
  std::atomic<bool> over = false, echoed_last = false;
  const Thread echo("echo", [&] {
    while (!echoed_last) {
      there.receive();
      echoed_last = over.load();
      back.send();
    }
  });
  const Thread caller("caller", [&] {
    const Nanos start = now();
    std::int64_t rounds = 0;
    for (; !echoed_last; ++rounds) {
      if (rounds > (now() - start) / kMillisecond * kRoundsEachMillisecond) sleep_for(kMillisecond);
      there.send();
      back.receive();
    }
    add_figure("short_waits_a_second", 2 * rounds * kSecond / (now() - start));
  });
  say_ready();
  wait_until_told();
  if (const Nanos length = number(arguments, 0, 0) * kMillisecond; length > 0) {
    std::mutex ledger;
    std::atomic<bool> held = false;
    const Thread compactor("compactor", [&] { compact_ledger(ledger, held, length); });
    const Thread clerk("clerk", [&] {
      while (!held) sleep_for(100 * kMicrosecond);
      take_order(ledger);
    });
  }
  say("stalled");
  wait_until_told();
  over = true;
}

DWELL_NAMED void await_task(std::mutex& queue, std::condition_variable& work, Nanos length) {
  std::unique_lock lock(queue);
  work.wait_for(lock, std::chrono::nanoseconds(length));
}

// So many threads that wait for work for 120 ms, again and again. Once told, twenty stalls of 150
// ms.
DWELL_WORKLOAD(stalls_among_idle_threads, "[THREADS]") {
  std::atomic<bool> over = false;
  std::list<Thread> pool;
  for (std::int64_t i = number(arguments, 0, 400); i > 0; --i) {
    pool.emplace_back("pool", [&] {
      std::mutex queue;
      std::condition_variable work;
      while (!over) await_task(queue, work, 120 * kMillisecond);
    });
  }
  say_ready();
  wait_until_told();
  for (int i = 0; i < 20; ++i) {
    std::mutex ledger;
    std::atomic<bool> held = false;
    const Thread compactor("compactor", [&] { compact_ledger(ledger, held, 150 * kMillisecond); });
    while (!held) sleep_for(100 * kMicrosecond);
    const Nanos start = now();
    take_order(ledger);
    add_figure("long_stalls", now() - start > 110 * kMillisecond ? 1 : 0);
  }
  over = true;
}

}  // namespace workload
