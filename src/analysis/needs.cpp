#include "analysis/needs.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/shell.h"
#include "base/text.h"

namespace dwell {
namespace {

// From the words that `meta` has for the target.
std::string target_arguments(std::string_view target) {
  constexpr std::string_view kCgroup = "cgroup /";
  constexpr std::string_view kPid = " (pid ";
  if (target.empty()) return "-- COMMAND";
  if (target == "the whole machine") return "-a";
  if (target.starts_with(kCgroup)) {
    return "--cgroup " + shell_word(target.substr(kCgroup.size() - 1));
  }
  // A command's brackets are quoted, so it never ends in one.
  if (!target.ends_with(')')) return "-- " + std::string(target);
  std::string pids;
  for (std::size_t at = 0; (at = target.find(kPid)) != std::string_view::npos;) {
    target.remove_prefix(at + kPid.size());
    if (const auto pid = parse_integer<int>(target.substr(0, target.find(')')))) {
      pids += (pids.empty() ? "" : ",") + std::to_string(*pid);
    }
  }
  return "-p " + (pids.empty() ? "PID" : pids);
}

struct Evidence {
  std::string_view rows;         // Has one if an imported file holds the events.
  std::string_view tracepoints;  // As perf record -e takes them.
};

constexpr std::string_view kSwitches = "meta WHERE key = 'switches' AND value <> 'none'";

Evidence evidence_of(TraceEvents events) {
  switch (events) {
    case TraceEvents::switches: break;
    case TraceEvents::syscalls: return {"syscall_rows", "'raw_syscalls:*'"};
    case TraceEvents::futexes:
      return {"syscall_rows", "'sched:sched_switch,sched:sched_waking,raw_syscalls:*'"};
    case TraceEvents::interrupts: return {"irqs", "'irq:*'"};
    case TraceEvents::block: return {"block_rows", "'block:block_rq_*'"};
  }
  return {kSwitches, "sched:sched_switch,sched:sched_waking"};
}

bool has_rows(const Recording& recording, std::string_view rows) {
  return recording.query(fmt::format("SELECT 1 FROM recording.main.{} LIMIT 1", rows)).rows() > 0;
}

// "perf.data (perf.data)" would say nothing twice.
std::string imported_name(const Recording& recording) {
  const std::string path = recording.path() == "-" ? "standard input" : recording.path();
  const std::string format = recording.meta("source_format").value_or("");
  return path.ends_with(format) ? path : fmt::format("{} ({})", path, format);
}

Error lacking_in_import(const Recording& recording, std::string_view who, std::string_view events,
                        std::string_view tracepoints) {
  return Error(fmt::format("{} needs {}, and {} has none", who, events, imported_name(recording)),
               fmt::format("{}\nsudo perf record -a -e {} -- COMMAND",
                           record_command_with(recording, "--trace"), tracepoints));
}

}  // namespace

bool is_imported(const Recording& recording) { return recording.meta("source_format").has_value(); }

// `trace_events` also counts the hits of -e, which comes without --trace too.
bool is_trace(const Recording& recording) { return recording.meta("cpus").has_value(); }

bool has_wakers(const Recording& recording) {
  if (is_imported(recording)) {
    return has_rows(recording, kSwitches) &&
           has_rows(recording, "event_rows WHERE name LIKE 'sched%wak%' AND name NOT LIKE '%ipi'");
  }
  const std::optional<std::string> backend = recording.meta("backend");
  return backend != "perf" && backend != "proc";
}

bool has_tracepoint(const Recording& recording, std::string_view tracepoint) {
  return recording
             .query("SELECT 1 FROM event_rows WHERE subsystem || ':' || name = $1 LIMIT 1",
                    {std::string(tracepoint)})
             .rows() > 0;
}

void need_trace(const Recording& recording, std::string_view who, std::string_view events,
                TraceEvents needed) {
  if (is_imported(recording)) {
    const Evidence evidence = evidence_of(needed);
    if (is_trace(recording) && has_rows(recording, evidence.rows)) return;
    throw lacking_in_import(recording, who, events, evidence.tracepoints);
  }
  if (is_trace(recording)) return;
  throw Error(fmt::format("{} needs {}, and {} was recorded without --trace", who, events,
                          recording.path()),
              record_command_with(recording, "--trace"));
}

void need_wakers(const Recording& recording, std::string_view who) {
  if (has_wakers(recording)) return;
  if (is_imported(recording)) {
    throw lacking_in_import(
        recording, who,
        has_rows(recording, kSwitches) ? "wake-ups" : "context switches and wake-ups",
        evidence_of(TraceEvents::switches).tracepoints);
  }
  throw Error(fmt::format("{} needs wake-ups, and {} was recorded by the {} backend, which cannot "
                          "see them",
                          who, recording.path(), recording.meta("backend").value_or("")),
              record_command_with(recording, "--backend bpf"));
}

void need_tracepoint(const Recording& recording, std::string_view who,
                     std::string_view tracepoint) {
  if (has_tracepoint(recording, tracepoint)) return;
  const std::string recorded = " " + recording.meta("tracepoints").value_or("") + " ";
  if (recorded.find(fmt::format(" {} ", tracepoint)) != std::string::npos) {
    throw Error(fmt::format("{} needs the tracepoint {}: in {} it was recorded, and never hit", who,
                            tracepoint, recording.path()),
                "record while it fires, and with -a if it fires outside the target");
  }
  if (is_imported(recording)) {
    throw Error(fmt::format("{} needs the tracepoint {}, and {} has no hit of it", who, tracepoint,
                            imported_name(recording)),
                fmt::format("dwell sql {} 'SELECT DISTINCT subsystem, name FROM events'\n{}",
                            shell_word(recording.path()),
                            record_command_with(recording, "-e " + shell_word(tracepoint))));
  }
  // The new recording should keep the tracepoints of this one.
  const Result held =
      recording.query("SELECT DISTINCT subsystem || ':' || name FROM event_rows ORDER BY 1");
  std::string flags = is_trace(recording) ? "--trace " : "";
  std::string names;
  for (std::size_t row = 0; row < held.rows(); ++row) {
    flags += "-e " + shell_word(held.text(row, 0)) + " ";
    names.append(row == 0 ? "; it has " : ", ").append(held.text(row, 0));
  }
  throw Error(fmt::format("{} needs the tracepoint {}, and {} has no hit of it{}", who, tracepoint,
                          recording.path(), names),
              record_command_with(recording, flags + "-e " + shell_word(tracepoint)));
}

std::string record_command_with(const Recording& recording, std::string_view flags) {
  return fmt::format("sudo dwell record {} {}", flags,
                     printable(target_arguments(recording.meta("target").value_or(""))));
}

}  // namespace dwell
