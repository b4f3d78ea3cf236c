#include "record/perf/backend.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <set>

#include "base/error.h"
#include "base/messages.h"
#include "os/machine.h"
#include "record/perf/events.h"
#include "record/perf/traced_threads.h"
#include "record/proc/poller.h"
#include "record/rootless/access.h"
#include "record/rootless/pacer.h"
#include "record/side_band.h"

namespace dwell::rootless {
namespace {

std::size_t open_files_allowed() { return static_cast<std::size_t>(sysconf(_SC_OPEN_MAX)); }

class PerfRecorder final : public Recorder {
 public:
  PerfRecorder(const RecordOptions& options, Sink& sink)
      : books_(options, options.period(), sink),
        // Less often, the rings would overflow and short waits would go unseen.
        poll_period_(std::clamp(options.period(), 250 * kMicrosecond, 2 * kMillisecond)),
        rings_(sampling_attr(options), affordable_ring_bytes()) {}

  void start(const Target& target) override {
    allow_many_open_files();
    members_.emplace(target);
    const std::vector<Pid> pids = members_->first();
    const bool is_command = target.kind == Target::Kind::command;
    if (const std::optional<Obstacle> obstacle = is_command     ? stack_obstacle_for_children()
                                                 : pids.empty() ? std::nullopt
                                                                : stack_obstacle(pids.front())) {
      warn("waits will have their times but no stacks: " + obstacle->cause, obstacle->remedy);
    }

    books_.sink().begin(monotonic_now());
    pacer_.emplace(books_, poll_period_);
    for (const Pid pid : pids) {
      // A command's thread joins with the record of its exec.
      const int error = is_command ? rings_.follow_thread(main_thread_of(pid)) : attach(pid);
      if (error != 0) throw refusal(pid, error);
    }
  }

  void poll(Nanos limit) override {
    for (const Nanos deadline = monotonic_now() + limit; pacer_->wait(deadline);) {
      // Listed first, so that the drain tells us which of them inherited our events.
      const std::vector<Pid> members = members_->again(monotonic_now());
      const Nanos drained = drain();
      threads_.look(looks_per_poll());
      unreachable_.poll();
      for (const Pid pid : members) {
        if (threads_.has(pid) || unreachable_.follows(pid) || attach(pid) == 0) continue;
        if (!threads_.has(pid)) unreachable_.follow(pid, Poller::Age::existing);
      }
      if (pacer_->report_due(drained)) {
        threads_.report(drained);
        unreachable_.report();
        books_.report();
      }
    }
  }

  Nanos preview(Sink& aside) override {
    drain();
    threads_.look(SIZE_MAX);
    const Nanos now = drain();
    unreachable_.poll_all();
    books_.report();
    books_.divert(aside, [&] {
      threads_.preview(now);
      unreachable_.preview();
    });
    return now;
  }

  void preview_overdue(Nanos age, Sink& aside) override {
    age = std::max(age, books_.options().min_wait);
    Nanos now = drain();
    Nanos resumed = monotonic_now();
    for (const Tid tid : threads_.tids()) {
      // The rings would overflow while thousands of stacks are unwound.
      if (monotonic_now() - resumed > poll_period_) {
        threads_.look(looks_per_poll());
        now = drain();
        resumed = monotonic_now();
      }
      threads_.preview_overdue(tid, now, age, aside);
    }
    books_.divert(aside, [&] { unreachable_.preview_overdue(age); });
  }

  Nanos stop() override {
    drain();
    threads_.look(SIZE_MAX);
    threads_.finish(drain());
    const Nanos end = unreachable_.finish();
    books_.close();
    return end;
  }

 private:
  // Looks count against the stack budget even if their stacks are not kept.
  std::size_t looks_per_poll() const {
    return std::max<Nanos>(books_.options().stack_budget * poll_period_ / kSecond, 1);
  }

  Nanos drain() {
    const Nanos drained =
        rings_.drain([&](const perf::Record& record) { threads_.receive(record); });
    if (const std::optional<Nanos> since = rings_.full_since()) threads_.recover(*since);
    // The kernel takes our events from a process that runs a setuid program, and calls it an exit.
    for (const Pid pid : threads_.take_departed()) {
      const std::optional<Stat> stat = stat_of(pid, main_thread_of(pid));
      if (stat && !stat->exiting && !threads_.has(pid)) {
        unreachable_.follow(pid, Poller::Age::existing);
      }
    }
    return drained;
  }

  // The limit on open files that would let the process be attached too. A thread takes an event for
  // each CPU and a file of /proc. Without some to spare, no binary could be opened.
  std::size_t files_needed_with(Pid pid) const {
    constexpr std::size_t kSpare = 128;
    const Fd lowest_free = open_for_reading("/dev/null");
    const std::size_t in_use = lowest_free
                                   ? std::max<std::size_t>(lowest_free.get(), rings_.events())
                                   : open_files_allowed();
    return in_use + threads_of(pid).size() * (cpus_ + 1) + kSpare;
  }

  Error refusal(Pid pid, int error) const {
    if (error != EMFILE) {
      return Error(fmt::format("cannot open perf events on {}: {}", raw(pid), errno_text(error)),
                   error == ENFILE
                       ? "raise the sysctl fs.file-max\n--backend proc"
                       : "raise ulimit -l if other recordings are running\n--backend proc");
    }
    const std::size_t needed = std::max(files_needed_with(pid), open_files_allowed() + 1);
    return Error(
        fmt::format(
            "cannot attach to {}: each thread takes a file for each of {} CPUs, so about {} "
            "are needed, and the hard limit on open files is {}",
            raw(pid), cpus_, needed, open_files_allowed()),
        fmt::format("--backend proc\nraise this shell's limit: sudo prlimit --pid $$ --nofile={}",
                    std::bit_ceil(needed)));
  }

  // Returns 0 or an errno. A new thread inherits the events only if its creator has them already,
  // so the threads are listed until no stranger is left.
  int attach(Pid pid) {
    if (files_needed_with(pid) > open_files_allowed()) return EMFILE;
    report_mappings(pid, monotonic_now(), books_.sink());
    std::set<Tid> tried;
    for (bool found = true; found;) {
      found = false;
      for (const Tid tid : threads_of(pid)) {
        if (!tried.insert(tid).second) continue;
        drain();
        if (threads_.has(tid)) continue;
        const int error = rings_.follow_thread(tid);
        if (error == ESRCH) continue;
        if (error != 0) return error;
        threads_.add_existing(pid, tid);
        found = true;
      }
    }
    // For what was mapped before the events were there to say so.
    report_mappings(pid, drain(), books_.sink());
    return 0;
  }

  Books books_;
  Nanos poll_period_;
  PerfRings rings_;
  std::size_t cpus_ = online_cpus().size() + offline_cpus().size();
  TracedThreads threads_{books_};
  Poller unreachable_{books_, false};  // Processes that perf events cannot follow.
  std::optional<Members> members_;
  std::optional<Pacer> pacer_;
};

std::unique_ptr<Recorder> create_perf(const RecordOptions& options, Sink& sink) {
  return std::make_unique<PerfRecorder>(options, sink);
}

}  // namespace
}  // namespace dwell::rootless

namespace dwell {

Backend perf_backend() {
  return {.name = "perf",
          .blind_to = "wakers, kernel stacks, run-queue time after a wake-up",
          .probe = rootless::sampling_obstacle,
          .create = rootless::create_perf};
}

}  // namespace dwell
