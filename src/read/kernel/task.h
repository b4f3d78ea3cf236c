// What the parts of a Timeline know of one thread. Times are on the file's clock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/trace_events.h"
#include "read/kernel/saved_stack.h"

namespace dwell::timeline {

// A system call's entry comes with a number (raw_syscalls), with a name, or as both.
enum class CallFamily : std::uint8_t { numbered, named };

struct OpenCall {
  Nanos ts = 0;
  Syscall syscall;
  CallFamily family = CallFamily::numbered;
  bool twinned = false;  // The other family has reported it too.
  bool sends = false;
  bool sleeps = false;        // Only a timer or a signal ends it.
  std::string_view function;  // Such as sys_futex.
  SavedStack stack;
};

struct Wake {
  Nanos ts = 0;
  std::optional<WakerKind> kind;
  bool stack_decides = false;  // The kernel's frames may know better.
  std::optional<Tid> tid;
  SavedStack stack;
};

struct OpenWait {
  Nanos ts = 0;
  State state = State::runnable;
  bool may_sleep = false;  // It looks preempted, in an encoding that has one value for both.
  std::optional<Syscall> syscall;
  std::string_view function;  // As in OpenCall.
  SavedStack stack;
  std::optional<Wake> wake;
};

struct CpuSample {
  Nanos ts = 0;
  SavedStack stack;
};

struct Task {
  Tid tid{};  // As the sink knows it.
  Tid known_as{};
  Pid pid{};
  bool pid_known = false;
  std::string name;
  bool named_by_kernel = false;  // In an event's fields. ftrace's first column is only a cache.

  Nanos start = 0;
  Nanos last_seen = 0;
  StateTimes totals;
  State state = State::unknown;
  Nanos since = 0;
  std::uint32_t cpu = trace::kNoCpu;

  std::optional<OpenWait> wait;  // Set unless it is running or unknown.
  std::optional<Wake> early_wake;
  std::optional<OpenCall> call;
  std::vector<CpuSample> samples;  // Those of this run whose time is not yet given out.
  Nanos sampled_to = 0;
  CpuSample last_switch_sample;  // Of the event context-switches.

  bool announced = false;  // To the trace's sink.
  bool followed = false;   // The file records this thread, rather than mentioning it.
  bool newborn = false;    // Forked, and not yet run.
  bool exiting = false;
  bool doomed = false;  // It or its process has called exit. It may still sleep on its way.
  bool has_profile = false;
  bool calls_in_step = false;  // Whether it is in a call is known.
  bool calls_seen = false;
  bool displaced = false;  // It has been off its CPU, in a file without switches so far.
};

}  // namespace dwell::timeline
