// What the trackers of a trace know of one thread. Times count from the start of the recording.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ingest/trace/futex_call.h"
#include "store/trace_rows.h"

namespace dwell {

struct TracedThread {
  ThreadId id{};
  Pid pid{};
  Tid tid{};

  // The span that is open.
  State state = State::unknown;
  Nanos since = 0;
  Cpu cpu = 0;
  Nanos left_cpu = 0;
  std::optional<Nanos> woken_early;  // A wake-up came while it was still on the CPU.
  Nanos off_cpu_ns = 0;              // In all its life so far. Only imports count it.
  std::vector<std::uint64_t> affinity;

  // The system call that is open.
  bool in_call = false;
  CallRow call;
  std::array<std::uint64_t, 6> arguments{};
  bool call_sends = false;
  bool call_exits = false;
  FutexCall futex;
  std::optional<FutexWakeRow> wake;  // Of its futex wait, until the wait's result confirms it.
  WakeId last_wake{};

  CallNameId call_name() const { return in_call ? call.name : CallNameId{}; }
};

}  // namespace dwell
