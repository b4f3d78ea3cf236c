// Reads one thread's files at a poll, and has it stopped if it is running and that is allowed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "record/proc/poll_timeline.h"
#include "record/proc/stopper.h"
#include "record/proc/watched_process.h"

namespace dwell::rootless {

class WatchedThread {
 public:
  // Where its observed life begins, and what the kernel had counted by then.
  struct Origin {
    Nanos ts = 0;
    SchedStat counters;
    std::uint64_t voluntary_switches = 0;
    std::vector<Pid> children;  // Sorted.
  };
  static std::vector<Pid> children_in(std::string_view text);

  // `stopper` is null if threads may not be stopped.
  WatchedThread(Books& books, Stopper* stopper, std::shared_ptr<WatchedProcess> process, Tid tid,
                std::string_view name, Origin origin);

  struct News {
    bool exited = false;
    bool threads_changed = false;
    std::vector<Pid> children;  // Not seen before.
  };
  struct Round {
    Nanos cpu_time = 0;     // The poller's, as the poll began.
    Nanos longest_gap = 0;  // Between two visits, for a poller that is free to run.
  };
  News visit(const Round& round);

  Tid tid() const { return tid_; }
  const std::shared_ptr<WatchedProcess>& process() const { return process_; }
  // For how long it has been in one wait of which we have the stack.
  Nanos idle_time() const { return settled_in_wait_ ? timeline_.latest() - last_change_ : 0; }
  Nanos last_visit() const { return timeline_.latest(); }

  void report() { ledger_.report(timeline_.settled()); }
  void preview(Nanos ts) const { timeline_.preview(ts); }
  void preview_overdue(Nanos age) {
    if (timeline_.becomes_overdue(age)) timeline_.preview(timeline_.latest());
  }
  void finish(Nanos ts, bool exited) { timeline_.finish(ts, exited); }

 private:
  std::optional<SchedStat> read_counters();
  std::optional<Status> read_status();
  bool was_neglected(Nanos now, const Round& round) const;
  void give_up_time(Nanos now);
  std::uint64_t own_waits_in(const Status& status, bool stopping);
  void update_name(const Status& status);
  void find_children(News& news);
  void collect_stop(Nanos now, bool exiting);
  void request_stop(Nanos now);

  Books& books_;
  Stopper* stopper_;
  std::shared_ptr<WatchedProcess> process_;
  Tid tid_;
  Ledger ledger_;
  PollTimeline timeline_;
  StackReader reader_;
  TaskFile schedstat_, status_, children_file_;

  // As last read.
  SchedStat counters_;
  std::uint64_t voluntary_switches_;
  std::vector<Pid> children_;
  std::string escaped_name_;
  Nanos last_change_ = 0;
  Nanos poller_cpu_time_ = thread_cpu_time();
  bool settled_in_wait_ = false;

  std::shared_ptr<Stop> stop_;   // Under way, or not yet collected.
  bool stop_uncounted_ = false;  // Its switch has not shown in the status yet.
  Nanos run_before_next_stop_ = 0;
};

}  // namespace dwell::rootless
