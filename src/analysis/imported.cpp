#include "analysis/imported.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"

namespace dwell {
namespace {

struct Evidence {
  std::string_view events;
  std::string_view rows;
  std::string_view perf_options;
};

// In the order of EventKind.
constexpr std::array<Evidence, 6> kEvidence{{
    {"context switches", "all_thread_time WHERE state <> 'unknown'",
     "-e sched:sched_switch --switch-events"},
    {"the context switches of whole CPUs", "cpu_busy", "-a -e sched:sched_switch"},
    {"wake-ups", "event_rows WHERE name IN ('sched_waking', 'sched_wakeup')",
     "-a -g -e sched:sched_switch,sched:sched_waking"},
    {"system calls", "syscall_names", "-g -e 'raw_syscalls:*'"},
    {"interrupts", "irqs", "-a -e 'irq:*'"},
    {"block requests", "devices", "-a -e 'block:block_rq_*'"},
}};

bool has_rows(const Recording& recording, std::string_view rows) {
  return recording.query(fmt::format("SELECT 1 FROM {} LIMIT 1", rows)).rows() > 0;
}

}  // namespace

bool file_has(const Recording& recording, EventKind kind) {
  return !recording.meta("source_format") ||
         has_rows(recording, kEvidence.at(static_cast<std::size_t>(kind)).rows);
}

void need_in_file(const Recording& recording, std::string_view who, EventKind kind) {
  if (file_has(recording, kind)) return;
  const Evidence& evidence = kEvidence.at(static_cast<std::size_t>(kind));
  throw Error(fmt::format("{} needs {}, and {} holds none", who, evidence.events, recording.path()),
              fmt::format("sudo dwell record --trace -- COMMAND\nsudo perf record {} -- COMMAND",
                          evidence.perf_options));
}

bool lacks_stacks(const Recording& recording) {
  return recording.meta("source_format") &&
         !has_rows(recording, "all_stacks WHERE frames[1] <> '[no stack]'");
}

}  // namespace dwell
