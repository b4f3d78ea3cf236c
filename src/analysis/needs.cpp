#include "analysis/needs.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "analysis/pasted.h"
#include "base/error.h"
#include "base/ids.h"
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
  std::string_view name;
  std::string_view rows;         // Has one if an imported file holds the events.
  std::string_view tracepoints;  // As perf record -e takes them.
};

// In the order of TraceEvents.
constexpr auto kEvidence = std::to_array<Evidence>({
    {"context switches", "meta WHERE key = 'switches' AND value <> 'none'", "sched:sched_switch"},
    {"the switches of whole CPUs", "cpu_busy", "sched:sched_switch"},
    {"wake-ups", "event_names WHERE name IN ('sched_waking', 'sched_wakeup')",
     "sched:sched_waking"},
    {"system calls", "syscall_rows", "raw_syscalls:*"},
    {"interrupts", "irqs", "irq:*"},
    {"block requests", "block_rows", "block:block_rq_*"},
});

bool has_rows(const Recording& recording, std::string_view rows) {
  return recording.query(fmt::format("SELECT 1 FROM recording.main.{} LIMIT 1", rows)).rows() > 0;
}

// "perf.data (perf.data)" would say nothing twice.
std::string imported_name(const Recording& recording) {
  const std::string path = recording.path() == "-" ? "standard input" : recording.path();
  const std::string format = recording.meta("source_format").value_or("");
  return path.ends_with(format) ? path : fmt::format("{} ({})", path, format);
}

// "a, b and c"
std::string listed(const std::vector<std::string_view>& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text.append(i == 0 ? "" : i + 1 < names.size() ? ", " : " and ").append(names[i]);
  }
  return text;
}

}  // namespace

bool is_imported(const Recording& recording) { return recording.meta("source_format").has_value(); }

// `trace_events` also counts the hits of -e, which comes without --trace too.
bool is_trace(const Recording& recording) { return recording.meta("cpus").has_value(); }

bool has_wakers(const Recording& recording) {
  if (is_imported(recording)) {
    return !import_lacks(recording, TraceEvents::switches) &&
           !import_lacks(recording, TraceEvents::wakeups);
  }
  const std::optional<std::string> backend = recording.meta("backend");
  return backend != "perf" && backend != "proc";
}

bool has_tracepoint(const Recording& recording, std::string_view tracepoint) {
  return recording
             .query("SELECT 1 FROM event_names WHERE subsystem || ':' || name = $1 LIMIT 1",
                    {std::string(tracepoint)})
             .rows() > 0;
}

bool import_lacks(const Recording& recording, TraceEvents events) {
  return is_imported(recording) && !has_rows(recording, kEvidence.at(raw(events)).rows);
}

bool import_lacks_stacks(const Recording& recording) {
  return is_imported(recording) && !has_rows(recording, "stacks WHERE frames[1] <> '[no stack]'");
}

void need_in_import(const Recording& recording, std::string_view who, NeededEvents needed) {
  std::vector<std::string_view> lacking;
  std::string tracepoints;
  for (TraceEvents events : needed) {
    // To a file without any switches, the finer point would only be confusing.
    if (events == TraceEvents::whole_cpus && import_lacks(recording, TraceEvents::switches)) {
      events = TraceEvents::switches;
    }
    const Evidence& evidence = kEvidence.at(raw(events));
    if (import_lacks(recording, events)) lacking.push_back(evidence.name);
    tracepoints.append(tracepoints.empty() ? "" : ",").append(evidence.tracepoints);
  }
  if (lacking.empty()) return;
  throw Error(
      fmt::format("{} needs {}, and {} has none", who, listed(lacking), imported_name(recording)),
      fmt::format("{}\nsudo perf record -a -e {} -- COMMAND",
                  record_command_with(recording, "--trace"), shell_word(tracepoints)));
}

void need_trace(const Recording& recording, std::string_view who, std::string_view what,
                NeededEvents needed) {
  need_in_import(recording, who, needed);
  if (is_imported(recording) || is_trace(recording)) return;
  throw Error(
      fmt::format("{} needs {}, and {} was recorded without --trace", who, what, recording.path()),
      record_command_with(recording, "--trace"));
}

void need_futex_wakes(const Recording& recording, std::string_view who) {
  using enum TraceEvents;
  need_trace(recording, who, "every futex call and wake-up", {switches, wakeups, syscalls});
}

void need_wakers(const Recording& recording, std::string_view who) {
  need_in_import(recording, who, {TraceEvents::switches, TraceEvents::wakeups});
  if (has_wakers(recording)) return;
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
                            file_word(recording.path()),
                            record_command_with(recording, "-e " + shell_word(tracepoint))));
  }
  // The new recording should keep the tracepoints of this one.
  const Result held =
      recording.query("SELECT DISTINCT subsystem || ':' || name FROM event_names ORDER BY 1");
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
