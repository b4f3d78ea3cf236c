#include "analysis/syscalls.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/clipping.h"
#include "analysis/needs.h"
#include "base/text.h"

namespace dwell {
namespace {

constexpr std::string_view kWanted = "name NOT IN (FROM excluded_calls)";

// The calls in which the thread was in one of the states. Every call runs for a while.
std::string calls_in_states(std::string_view table, const std::vector<State>& states) {
  std::string rows = fmt::format("memory.main.{}", table);
  if (states.empty() || std::count(states.begin(), states.end(), State::running) > 0) return rows;
  std::string names;
  for (const State state : states) names += fmt::format("'{}',", name_of(state));
  // Most calls never leave the CPU, and need not be sorted for the join.
  if (table == "syscall_rows")
    rows = "(FROM " + rows + " WHERE off_cpu_ns > 0 OR ret IS NULL OR clipped)";
  return fmt::format(R"((
      SELECT call.* FROM {} call ASOF JOIN (FROM span_rows WHERE state IN ({})) span
        ON span.thread_id = call.thread_id AND call.ts + call.dur > span.ts
      WHERE span.ts + span.dur > call.ts))",
                     rows, names);
}

std::string calls_with_parts(std::string_view table, const Selection& selection) {
  return rows_with_parts(calls_in_states(table, selection.states), selection);
}

// A call that crosses an edge of the selected time counts with the part inside, as it does at the
// edges of the recording.
void select_calls(const Recording& recording, const Selection& selection) {
  const auto narrow = [&](std::string_view table, std::string_view amount) {
    // The joins are too dear to repeat for every query.
    const bool joins = selection.intervals || !selection.states.empty();
    recording.query(fmt::format(
        "CREATE {0} {1} AS SELECT * EXCLUDE (part) REPLACE ((dur * part)::BIGINT AS dur, "
        "({2} * part)::BIGINT AS {2}) FROM {3} WHERE dur >= {4}",
        joins ? "TABLE" : "VIEW", table, amount, calls_with_parts(table, selection),
        selection.min_wait.value_or(0)));
  };
  narrow("syscall_rows", "off_cpu_ns");
  narrow("syscall_stacks", "weight");
}

void add_names(const Recording& recording, SyscallReport& report) {
  const Result rows = recording.query(fmt::format(R"(
      SELECT name, cpu_ns, moved, kinds, counts, {}
      FROM (SELECT *, false AS estimated FROM syscall_totals)
      LEFT JOIN (SELECT name, list(error ORDER BY count DESC, errno) AS kinds,
                        list(count ORDER BY count DESC, errno) AS counts
                 FROM syscall_errors GROUP BY name) USING (name)
      WHERE {} ORDER BY ns DESC, name)",
                                                  Spread::kColumns, kWanted));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    SyscallReport::Name& name = report.names.emplace_back(
        SyscallReport::Name{std::string(rows.text(row, 0)), Spread::of(rows, row),
                            rows.integer(row, 1), rows.integer(row, 2)});
    const std::vector<std::string_view> kinds = rows.texts(row, 3);
    const std::vector<std::int64_t> counts = rows.integers(row, 4);
    for (std::size_t i = 0; i < kinds.size(); ++i) name.errors.emplace_back(kinds[i], counts[i]);
  }
}

void add_callers(const Recording& recording, std::size_t most, SyscallReport& report) {
  const Result rows = recording.query(
      fmt::format("SELECT name, caller, source, path_id, errors, count(*) OVER (), {} "
                  "FROM syscall_callers WHERE {} ORDER BY ns DESC, name, caller LIMIT {}",
                  Spread::kColumns, kWanted, most));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    report.callers.push_back({std::string(rows.text(row, 0)), std::string(rows.text(row, 1)),
                              std::string(rows.text(row, 2)), rows.integer(row, 3),
                              rows.real(row, 4), Spread::of(rows, row)});
    report.all_callers = rows.integer(row, 5);
  }
}

// From the columns ts, dur, tid, thread, name and path_id.
SyscallReport::Slow slow_at(const Result& rows, std::size_t row) {
  return {rows.integer(row, 0),           rows.integer(row, 1),
          rows.integer(row, 2),           std::string(rows.text(row, 3)),
          std::string(rows.text(row, 4)), integer_if_any(rows, row, 5)};
}

void add_slow_waits(const Recording& recording, std::size_t most, SyscallReport& report) {
  const Result rows = recording.query(
      fmt::format("SELECT ts, dur, tid, thread.name, call.name, path_id, count(*) OVER () "
                  "FROM (FROM syscall_samples WHERE {}) call JOIN threads thread USING (thread_id) "
                  "ORDER BY dur DESC, ts LIMIT {}",
                  kWanted, most));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    report.slow.push_back(slow_at(rows, row));
    report.all_slow = rows.integer(row, 6);
  }
}

// They keep their whole length. The view `syscalls` would make its joins before the choice.
void add_slow_calls(const Recording& recording, const Selection& selection, Nanos least,
                    std::size_t most, SyscallReport& report) {
  const std::string calls =
      fmt::format("{} WHERE name_id IN (SELECT name_id FROM syscall_names WHERE {})",
                  calls_with_parts("syscall_rows", selection), kWanted);
  const Result rows = recording.query(fmt::format(R"(
      SELECT call.ts, call.dur, tid, thread.name, names.name, coalesce(taken.path_id, wait.path_id),
             call.ret, if(names.name LIKE '%sigreturn', NULL, error), call.dur - off_cpu_ns, moved,
             clipped, [arg0, arg1, arg2, arg3, arg4, arg5]::VARCHAR[]
      FROM (FROM {} AND dur >= {} ORDER BY dur DESC, ts LIMIT {}) call
      JOIN threads thread USING (thread_id)
      JOIN syscall_names names USING (name_id)
      JOIN syscall_args USING (args_id)
      LEFT JOIN errno_names ON errno = -call.ret::HUGEINT
      LEFT JOIN syscall_stacks taken ON taken.thread_id = call.thread_id AND taken.ts = call.ts
      ASOF LEFT JOIN (FROM wait_rows WHERE NOT ended) wait
        ON wait.thread_id = call.thread_id AND call.ts + call.dur > wait.ts
      ORDER BY call.dur DESC, call.ts)",
                                                  calls, least, most));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    SyscallReport::Slow::Details details{.result = integer_if_any(rows, row, 6),
                                         .error = std::string(rows.text(row, 7)),
                                         .cpu_ns = rows.integer(row, 8),
                                         .moved = rows.boolean(row, 9),
                                         .clipped = rows.boolean(row, 10)};
    for (const std::string_view argument : rows.texts(row, 11)) {
      details.arguments.push_back(parse_integer<std::uint64_t>(argument).value_or(0));
    }
    report.slow.emplace_back(slow_at(rows, row)).details = std::move(details);
  }
  const Result sums = recording.query(fmt::format(
      "SELECT count(*) FILTER (dur >= {0}), (sum(dur * part) FILTER (dur < {0}))::BIGINT FROM {1}",
      least, calls));
  report.all_slow = sums.integer(0, 0);
  report.short_calls = sums.integer(0, 1);
}

}  // namespace

SyscallReport find_syscalls(const Recording& recording, const Selection& selection,
                            const std::vector<std::string>& excluded, std::size_t most) {
  recording.query("CREATE TABLE excluded_calls (name VARCHAR)");
  for (const std::string& name : excluded) {
    recording.query("INSERT INTO excluded_calls VALUES ($1)", {name});
  }
  select_calls(recording, selection);
  SyscallReport report{.traced = is_trace(recording)};
  add_names(recording, report);
  report.has_cpu_time = !import_lacks(recording, TraceEvents::switches);
  if (!import_lacks_stacks(recording)) add_callers(recording, most, report);
  if (selection.min_wait && report.traced) {
    add_slow_calls(recording, selection, *selection.min_wait, most, report);
  } else if (selection.min_wait) {
    add_slow_waits(recording, most, report);
  }
  return report;
}

}  // namespace dwell
