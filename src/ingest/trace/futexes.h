// Matches futex wakes with the waits that they end.
//
// The evidence is the scheduler's own: a wake-up of a thread in a futex wait, by a thread in a wake
// call on the same futex. So the order of the calls, bitsets and priorities need no model. A match
// becomes a row only once the wait returns success, which rules out time-outs and signals.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ingest/trace/traced_thread.h"

namespace dwell {

class FutexMatcher {
 public:
  explicit FutexMatcher(TraceRows& rows) : rows_(rows) {}

  // After thread.futex is set.
  void entered(TracedThread& thread);
  // `waker` is null if it is no target.
  void woke(TracedThread* waker, TracedThread& woken, Nanos ts, Cpu target_cpu);
  static void runs(TracedThread& thread, Nanos ts);
  // After thread.call has its length and result, if any.
  void left(TracedThread& thread);

  // Threads that a wake call's result counts and the trace does not show, or the reverse.
  std::uint64_t take_mismatches();

 private:
  // The threads that are in a call on one futex.
  using Callers = std::vector<TracedThread*>;

  void match(TracedThread* waker, TracedThread& woken, Nanos ts, FutexCall::Futex futex);
  void wait_left(TracedThread& waiter);
  void wake_left(TracedThread& waker);
  void enlist(TracedThread& thread);
  void delist(const TracedThread& thread);

  TraceRows& rows_;
  std::unordered_map<LockId, Callers> callers_;
  std::uint32_t wakes_ = 0;
  std::uint64_t mismatches_ = 0;
};

}  // namespace dwell
