// Workloads that put a thread into each of the scheduler's states and classes.
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <deque>
#include <string_view>
#include <vector>

#include "workloads/workload.h"

namespace workload {
namespace {

// The first version of the kernel's sched_attr, which glibc declares only from 2.41.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes);
  std::uint32_t policy = 0;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t runtime = 0;
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

bool enter_class(std::string_view name) {
  SchedulingAttributes attributes;
  if (name == "deadline") {
    attributes.policy = SCHED_DEADLINE;
    attributes.runtime = 70 * kMillisecond;
    attributes.deadline = attributes.period = 100 * kMillisecond;
  } else {
    attributes.policy = name == "fifo" ? SCHED_FIFO : SCHED_RR;
    attributes.priority = 1;
  }
  return syscall(SYS_sched_setattr, 0, &attributes, 0) == 0;
}

// The scheduler's own count of this thread's time on run queues; 0 if it keeps none. Wall time less
// CPU time would not do, since that includes what a hypervisor took.
Nanos runqueue_time() {
  Nanos waited = 0;
  if (std::FILE* file = std::fopen("/proc/thread-self/schedstat", "r")) {
    require(std::fscanf(file, "%*d %" SCNd64, &waited) == 1, "schedstat");
    std::fclose(file);
  }
  return waited;
}

}  // namespace

DWELL_NAMED void sync_to_disk(int file) {
  const Timed timed(__func__);
  require(fsync(file) == 0, "fsync");
}

DWELL_NAMED void write_and_sync(const char* folder, Nanos duration) {
  const Timed timed(__func__);
  const int file = open(folder, O_TMPFILE | O_WRONLY, 0600);
  require(file >= 0, folder);
  const std::vector<char> block(4 << 20, 'x');
  const Nanos end = now() + duration;
  for (int round = 0; round < 10 || now() < end; ++round) {
    require(pwrite(file, block.data(), block.size(), 0) > 0, "pwrite");
    sync_to_disk(file);
  }
  close(file);
}

DWELL_WORKLOAD(fsync, "FOLDER [MILLISECONDS]") {
  write_and_sync(arguments[0], number(arguments, 1, 0) * kMillisecond);
}

DWELL_NAMED void urgent_work() {
  const Timed timed(__func__);
  spin_for(50 * kMillisecond);
}

DWELL_NAMED void urgent_pause() {
  const Timed timed(__func__);
  sleep_for(50 * kMillisecond);
}

DWELL_WORKLOAD(real_time, "fifo|rr|deadline") {
  add_figure("admitted", enter_class(arguments[0]) ? 1 : 0);
  for (int round = 0; round < 4; ++round) {
    urgent_work();
    urgent_pause();
  }
}

DWELL_NAMED void compete_for_cpu(Nanos duration) {
  const Timed timed(__func__);
  const Nanos before = runqueue_time();
  spin_for(duration);
  add_figure("runqueue_time", runqueue_time() - before);
}

DWELL_WORKLOAD(crowd, "[THREADS [MILLISECONDS]]") {
  const Nanos duration = number(arguments, 1, 500) * kMillisecond;
  pin_to_one_cpu();
  std::deque<Thread> threads;
  for (std::int64_t i = number(arguments, 0, 4); i > 0; --i) {
    threads.emplace_back("crowd", [=] {
      compete_for_cpu(duration);
      add_figure("lifelong_runqueue_time", runqueue_time());
    });
  }
}

DWELL_WORKLOAD(spin_on_one_cpu, "[MILLISECONDS]") {
  pin_to_one_cpu();
  compete_for_cpu(number(arguments, 0, 500) * kMillisecond);
}

DWELL_NAMED void stop_self() {
  const Timed timed(__func__);
  std::raise(SIGSTOP);
}

// The child stops, since whoever started the workload might take a stop of ours for job control.
DWELL_WORKLOAD(stop, "") {
  const pid_t child = start_child(stop_self);
  require(waitpid(child, nullptr, WUNTRACED) == child, "waitpid");
  sleep_for(200 * kMillisecond);
  kill(child, SIGCONT);
  waitpid(child, nullptr, 0);
}

// The one uninterruptible wait that needs no device: a parent's, until its vfork child is done.
DWELL_NAMED void wait_for_vfork() {
  const Timed timed(__func__);
  if (vfork() == 0) {
    sleep_for(200 * kMillisecond);
    _exit(0);
  }
}

DWELL_WORKLOAD(vfork, "") {
  wait_for_vfork();
  wait(nullptr);
}

}  // namespace workload
