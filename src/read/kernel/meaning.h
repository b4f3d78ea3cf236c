// What a tracepoint stands for, in the spellings of the kernel, perf, ftrace and LTTng.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/syscalls.h"
#include "read/kernel/fields.h"

namespace dwell::timeline {

enum class Role : std::uint8_t {
  none,
  context_switch,
  waking,
  wakeup,
  wakeup_new,
  migration,
  runtime,
  iowait,
  fork,
  new_task,
  exec,
  exit,
  rename,
  task_dump,
  device_dump,
  call_entry,
  call_exit,
  irq_entry,
  vector_entry,
  irq_exit,
  softirq_entry,
  softirq_exit,
  timer_entry,
  timer_exit,
  block_queued,
  block_inserted,
  block_issued,
  block_completed
};

struct Meaning {
  Role role = Role::none;
  // Of a system call or an interrupt vector, if the event's name has it.
  std::string subject;
  std::optional<Syscall> call;
  bool numbered = false;    // Of the family raw_syscalls.
  bool either_end = false;  // An entry, unless it has a result.
  bool compat = false;      // A 32-bit program's call on a 64-bit kernel.
};

Meaning meaning_of(std::string_view subsystem, std::string_view name);

// LTTng says `tid` where the kernel says `pid`.
inline std::optional<std::int64_t> either(const HitFields& fields, std::string_view first,
                                          std::string_view second) {
  const std::optional<std::int64_t> value = fields.number(first);
  return value ? value : fields.number(second);
}

}  // namespace dwell::timeline
