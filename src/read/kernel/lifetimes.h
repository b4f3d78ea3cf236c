// Births, renamings and deaths, from tracepoints and from perf's side band.
#pragma once

#include <deque>
#include <string_view>
#include <utility>

#include "read/kernel/wakeups.h"

namespace dwell::timeline {

class Lifetimes {
 public:
  Lifetimes(Outlet& outlet, Accounts& accounts, Roster& roster, Scheduler& scheduler)
      : outlet_(outlet), accounts_(accounts), roster_(roster), scheduler_(scheduler) {}

  void on(const Scene& scene, Role role);

  void named(Pid pid, Tid local_id, std::string_view name);
  void forked(Tid parent, Pid pid, Tid local_id, bool is_synthetic);
  void exited(Nanos ts, Tid local_id);
  // perf detaches from a dying thread before its last switch. In text and CTF, which lack perf's
  // record of that, the call is all that tells.
  void entered_call(Task& task);
  // Ends the threads that exited a while ago, and whose last switch has not come.
  void reap(Nanos ts);

  // A profile keeps each name's samples apart, as perf does: there a new name begins a new thread.
  // Returns whether the task lives on.
  bool rename(Task& task, std::string_view name);

 private:
  void born(const Scene& scene, std::optional<Tid> id, std::optional<Pid> pid,
            std::string_view name);
  void forked(const Scene& scene);
  void created(const Scene& scene);
  void execed(const Scene& scene);
  void dumped(const Scene& scene);
  void exits(Nanos ts, Task& task);

  Outlet& outlet_;
  Accounts& accounts_;
  Roster& roster_;
  Scheduler& scheduler_;
  std::deque<std::pair<Nanos, Tid>> exits_;
};

}  // namespace dwell::timeline
