// Threads and processes that start, exec, hang and end.
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "workloads/workload.h"

namespace workload {
namespace {

void exec_workload(const char* name) {
  print_figures();
  const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  execl(program, program, name, nullptr);
  require(false, program);
}

void in_child(const std::function<void()>& body) { waitpid(start_child(body), nullptr, 0); }

}  // namespace

DWELL_NAMED void pause_in_thread() {
  const Timed timed(__func__);
  sleep_for(50 * kMillisecond);
}

DWELL_NAMED void pause_after_fork() {
  const Timed timed(__func__);
  sleep_for(50 * kMillisecond);
}

DWELL_NAMED void pause_after_exec() {
  const Timed timed(__func__);
  sleep_for(50 * kMillisecond);
}

DWELL_WORKLOAD(after_exec, "") { pause_after_exec(); }

// Three processes and four threads.
DWELL_WORKLOAD(family, "") {
  { const Thread thread("sibling", pause_in_thread); }
  in_child([] {
    pause_after_fork();
    in_child([] { exec_workload("after_exec"); });
  });
}

// The kernel ends the main thread and gives its id to the one that called exec.
DWELL_WORKLOAD(exec_from_thread, "") {
  const Thread thread("usurper", [] {
    pause_in_thread();
    exec_workload("after_exec");
  });
}

DWELL_NAMED void live_briefly() {
  const Timed timed(__func__);
  for (int i = 0; i < 2; ++i) sleep_for(1500 * kMicrosecond);
}

DWELL_WORKLOAD(brief, "") { live_briefly(); }

DWELL_WORKLOAD(brief_processes, "[COUNT]") {
  for (std::int64_t i = number(arguments, 0, 20); i > 0; --i)
    in_child([] { exec_workload("brief"); });
}

DWELL_NAMED void lock_second(std::mutex& second) {
  const Timed timed(__func__);
  second.lock();
}

// Two threads take two locks in opposite orders, and a third, the main one, joins them.
DWELL_WORKLOAD(deadlock, "") {
  std::mutex locks[2];
  std::atomic<pid_t> holders[2] = {};
  const auto cross = [&](int own) {
    locks[own].lock();
    holders[own] = gettid();
    while (holders[1 - own] == 0) sched_yield();
    lock_second(locks[1 - own]);
  };
  const Thread left("left", [&] { cross(0); });
  const Thread right("right", [&] { cross(1); });
  for (const auto& holder : holders) {
    while (holder == 0) sched_yield();
    wait_until_asleep(holder);
  }
  say_ready();
}

DWELL_NAMED void tick() {
  const Timed timed(__func__);
  sleep_for(5 * kMillisecond);
}

DWELL_WORKLOAD(tick, "") {
  say_ready();
  while (!told()) tick();
}

}  // namespace workload
