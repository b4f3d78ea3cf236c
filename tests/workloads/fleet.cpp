// What agents watch.
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string_view>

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

// For one thread to wait on with poll, select or a condition variable.
class Answers {
 public:
  explicit Answers(std::string_view call) : call_(call) { require(pipe(ends_) == 0, "pipe"); }

  void give() {
    if (call_ != "condition") return require(write(ends_[1], "", 1) == 1, "write");
    const std::lock_guard lock(mutex_);
    ++given_;
    changed_.notify_one();
  }

  void take() {
    if (call_ == "condition") {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return given_ > 0; });
      --given_;
      return;
    }
    pollfd readable{ends_[0], POLLIN, 0};
    fd_set set{};
    FD_SET(ends_[0], &set);
    const int ready = call_ == "poll" ? poll(&readable, 1, -1)
                                      : select(ends_[0] + 1, &set, nullptr, nullptr, nullptr);
    char byte = 0;
    require(ready == 1 && read(ends_[0], &byte, 1) == 1, call_.data());
  }

 private:
  std::string_view call_;
  int ends_[2] = {};
  std::mutex mutex_;
  std::condition_variable changed_;
  int given_ = 0;
};

DWELL_NAMED void await_answer(Answers& answers) {
  const Timed timed(__func__);
  answers.take();
}

DWELL_NAMED void give_answer(Answers& answers, Nanos delay) {
  const Timed timed(__func__);
  for (const Nanos end = now() + delay; now() < end;) sleep_for(kMillisecond);
  answers.give();
}

// A client whose answers take a millisecond. Once told, so many in a row take that long; once told
// again, it ends.
DWELL_WORKLOAD(slow_answers, "poll|select|condition MILLISECONDS COUNT") {
  Answers answers(arguments[0]);
  const Pipe questions;
  std::atomic<std::int64_t> slow = 0;
  std::atomic<bool> over = false, answered_last = false;
  const Thread server("server", [&] {
    while (!answered_last) {
      questions.receive();
      const bool is_slow = slow > 0;
      answered_last = over.load();
      give_answer(answers, (is_slow ? number(arguments, 1, 0) : 1) * kMillisecond);
      if (is_slow && --slow == 0) say("stalled");
    }
  });
  const Thread client("client", [&] {
    while (!answered_last) {
      questions.send();
      await_answer(answers);
    }
  });
  say_ready();
  wait_until_told();
  slow = number(arguments, 2, 1);
  wait_until_told();
  over = true;
}

// Once told, two threads wait for a lock, the second from a little later, until that many
// milliseconds have passed. Once told again, it ends.
DWELL_WORKLOAD(two_stalled, "MILLISECONDS") {
  say_ready();
  wait_until_told();
  {
    std::mutex ledger;
    std::atomic<bool> held = false;
    const Thread compactor(
        "compactor", [&] { compact_ledger(ledger, held, number(arguments, 0, 0) * kMillisecond); });
    while (!held) sleep_for(100 * kMicrosecond);
    const Thread first("first", [&] { take_order(ledger); });
    sleep_for(50 * kMillisecond);
    const Thread second("second", [&] { take_order(ledger); });
  }
  say("stalled");
  wait_until_told();
}

}  // namespace workload
