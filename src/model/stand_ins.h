// Ids for what is no thread, where a row or an event needs one.
#pragma once

#include <cstdint>

#include "base/ids.h"

namespace dwell {

// In a tracepoint's hit: the CPU's idle task.
inline constexpr ThreadId kIdleTask{UINT32_MAX};
// And a task so near its death that perf gives it the id -1.
inline constexpr ThreadId kDyingTask{UINT32_MAX - 1};
inline constexpr Tid kDyingTid{INT32_MIN};

// A profile's samples need a thread. Those of a CPU's idle task get one with the tid 0...
constexpr Tid stand_in_for_idle(std::uint16_t cpu) { return Tid{-2 - cpu}; }
// ...and those that have only a command's name get one with the tid -1.
constexpr Tid stand_in_for_command(std::int32_t index) {
  return Tid{raw(stand_in_for_idle(UINT16_MAX)) - 1 - index};
}

constexpr Tid shown_tid(Tid tid) {
  if (tid > stand_in_for_idle(0)) return tid;
  return tid > stand_in_for_command(0) ? Tid{0} : Tid{-1};
}

}  // namespace dwell
