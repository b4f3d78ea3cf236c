// Cuts a thread's life into spans as the scheduler moves it from state to state.
#pragma once

#include <optional>

#include "ingest/trace/traced_thread.h"
#include "model/trace_events.h"

namespace dwell {

class SpanTracker {
 public:
  explicit SpanTracker(TraceRows& rows) : rows_(rows) {}

  void run(TracedThread& thread, Nanos ts, Cpu cpu);
  void leave_cpu(TracedThread& thread, Nanos ts, State state);
  // `waker` is null unless a target is the cause.
  void wake(TracedThread& thread, Nanos ts, const trace::Wakeup& wakeup, const TracedThread* waker);
  void migrate(TracedThread& thread, Nanos ts, Cpu cpu);
  void set_affinity(TracedThread& thread, Nanos ts, std::span<const std::uint64_t> mask);
  // Ends the open span, and opens one in `state`.
  void change(TracedThread& thread, Nanos ts, State state);

 private:
  TraceRows& rows_;
};

}  // namespace dwell
