// Turns what a file says of tasks into the events of a live trace: threads and their states, waits
// and wakers, system calls, interrupts and block requests. All readers of timed files go through
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "model/events.h"
#include "read/import.h"
#include "read/kernel/fields.h"

namespace dwell {

// When and where something happened, and the task that had the CPU, as far as the source says.
struct Occasion {
  Nanos ts = 0;
  std::optional<std::uint32_t> cpu;
  std::optional<Pid> pid;
  std::optional<Tid> tid;  // 0 is the CPU's idle task.
  std::string_view comm;
  std::optional<bool> in_interrupt;  // Hard or soft.
};

// Events come in time order. One that steps backwards is counted, and survived.
class Timeline {
 public:
  // It calls Sink::begin() with the time of the first event.
  explicit Timeline(Import& import);
  ~Timeline();

  // Before the first event. The architecture numbers the system calls, and the release decides
  // what a task's state bits mean. Either may be empty.
  void set_machine(std::string_view architecture, std::string_view release);

  // The source is known to be a plain profile. Its stacks are then not kept for a first switch.
  void expect_no_switches();

  // It becomes a row of `events`, and whatever else it means. `subsystem` may be empty; `stack` is
  // the current task's, and null if the source has none.
  void hit(const Occasion& at, std::string_view subsystem, std::string_view name,
           const HitFields& fields, const RawStack* stack);

  // A sample of a profile, which keeps its event and weight.
  void sample(const Occasion& at, std::string_view event, std::int64_t weight, State state,
              const RawStack& stack);

  // perf's record that the task left or got a CPU. Tracepoints say more, and take precedence.
  void switched_out(const Occasion& at, bool preempted, std::optional<Tid> next);
  void switched_in(const Occasion& at);

  // What a side band says of tasks. A name may come before the first event, and starts nothing.
  void named(Pid pid, Tid tid, std::string_view name);
  void forked(Nanos ts, Tid parent, Pid pid, Tid tid);
  void exited(Nanos ts, Tid tid);

  // Events were lost up to `ts`, on one CPU or on any.
  void lost(Nanos ts, std::optional<std::uint32_t> cpu, std::uint64_t count);

  // Closes what is open. Returns the time at which the recording ends.
  Nanos finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
