#include "record/proc/backend.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/messages.h"
#include "os/machine.h"
#include "record/proc/poller.h"
#include "record/rootless/access.h"
#include "record/rootless/pacer.h"

namespace dwell::rootless {
namespace {

// A stop costs the target some twenty times what a CPU sample does, so polls come at half of -F.
Nanos poll_period(const RecordOptions& options) {
  return std::max(2 * options.period(), 200 * kMicrosecond);
}

class ProcRecorder final : public Recorder {
 public:
  ProcRecorder(const RecordOptions& options, Sink& sink)
      : books_(options, poll_period(options), sink) {}

  void start(const Target& target) override {
    allow_many_open_files();
    members_.emplace(target);
    const std::vector<Pid> pids = members_->first();
    if (target.kind != Target::Kind::command && !pids.empty()) require_stacks(target, pids);
    if (!TaskFile(Pid{getpid()}, Tid{gettid()}, "children").read()) {
      warn("this kernel does not list a process's children, so they are not followed",
           "a kernel with CONFIG_PROC_CHILDREN, or --cgroup");
    }

    books_.sink().begin(monotonic_now());
    pacer_.emplace(books_, books_.base_period());
    poller_.emplace(books_, books_.options().may_stop);
    if (target.kind == Target::Kind::command) {
      held_command_ = pids.front();
    } else {
      for (const Pid pid : pids) poller_->follow(pid, Poller::Age::existing);
      poller_->poll();
    }
  }

  void poll(Nanos limit) override {
    follow_command();
    for (const Nanos deadline = monotonic_now() + limit; pacer_->wait(deadline);) {
      const Nanos now = monotonic_now(), cpu_before = thread_cpu_time();
      poller_->poll();
      for (const Pid pid : members_->again(now)) poller_->follow(pid, Poller::Age::existing);
      pacer_->rest_after(thread_cpu_time() - cpu_before);
      if (pacer_->report_due(now)) {
        poller_->report();
        books_.report();
      }
    }
  }

  Nanos preview(Sink& aside) override {
    follow_command();
    poller_->poll_all();
    books_.report();
    Nanos now = 0;
    books_.divert(aside, [&] { now = poller_->preview(); });
    return now;
  }

  void preview_overdue(Nanos age, Sink& aside) override {
    age = std::max(age, books_.options().min_wait);
    books_.divert(aside, [&] { poller_->preview_overdue(age); });
  }

  Nanos stop() override {
    follow_command();
    const Nanos end = poller_->finish();
    books_.close();
    return end;
  }

 private:
  // Without stacks there would be nothing to show.
  static void require_stacks(const Target& target, const std::vector<Pid>& pids) {
    for (const Pid pid : pids) {
      if (const std::optional<Obstacle> obstacle = stack_obstacle(pid)) {
        throw Error(fmt::format("cannot attach to {}: {}", raw(pid), obstacle->cause),
                    obstacle->remedy);
      }
      if (target.kind != Target::Kind::processes) return;
    }
  }

  // It has called exec by the time of the first poll.
  void follow_command() {
    if (held_command_) poller_->follow(*std::exchange(held_command_, {}), Poller::Age::newborn);
  }

  Books books_;
  std::optional<Members> members_;
  std::optional<Pacer> pacer_;
  std::optional<Poller> poller_;
  std::optional<Pid> held_command_;
};

std::optional<Obstacle> probe() {
  TaskFile own(Pid{getpid()}, Tid{gettid()}, "schedstat");
  if (parse_schedstat(own.read().value_or("")).value_or(SchedStat{}).arrivals == 0) {
    return Obstacle{"this kernel keeps no times in /proc/PID/schedstat",
                    "a kernel with CONFIG_SCHED_INFO"};
  }
  return stack_obstacle_for_children();
}

std::unique_ptr<Recorder> create_proc(const RecordOptions& options, Sink& sink) {
  return std::make_unique<ProcRecorder>(options, sink);
}

}  // namespace
}  // namespace dwell::rootless

namespace dwell {

Backend proc_backend() {
  return {.name = "proc",
          .blind_to = "wakers, kernel stacks, exact wait times, very short processes",
          .probe = rootless::probe,
          .create = rootless::create_proc};
}

}  // namespace dwell
