// One line of ftrace's text. The kernel and trace-cmd print it in two layouts:
//
//   INSTANCE: COMM-TID (TGID) [CPU] FLAGS TIME: EVENT: PAYLOAD
//   INSTANCE: COMM-TID CPUFLAGS TIME: EVENT: PAYLOAD
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "read/kernel/timeline.h"

namespace dwell::ftrace {

enum class EntryKind : std::uint8_t {
  tracepoint,
  call_entry,  // Of a system call; the name is "futex".
  call_exit,
  function,  // The payload is "callee <-caller".
  kernel_stack,
  user_stack
};

struct TraceEntry {
  Occasion at;
  bool counter_clock = false;
  EntryKind kind = EntryKind::tracepoint;
  std::string_view name;
  std::string_view payload;
};

std::optional<TraceEntry> parse_entry(std::string_view line);

// "CPU:2 [LOST 31 EVENTS]" from the kernel, or "CPU:2 [31 EVENTS DROPPED]" from trace-cmd.
struct LostEntries {
  std::uint32_t cpu = 0;
  std::uint64_t count = 1;  // At least, where the line gives no number.
};

std::optional<LostEntries> parse_lost(std::string_view line);

// The text leaves subsystems out. Empty for one that the name does not tell.
std::string_view subsystem_of(std::string_view event);

}  // namespace dwell::ftrace
