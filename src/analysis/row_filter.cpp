#include "analysis/row_filter.h"

#include <fmt/core.h>

namespace dwell {
namespace {

bool selects_threads(const Selection& selection) {
  return !selection.pids.empty() || !selection.tids.empty() || selection.thread;
}

}  // namespace

std::set<std::string> column_names(const Recording& recording, const std::string& relation) {
  const Result columns =
      recording.query(fmt::format("SELECT lower(column_name) FROM (DESCRIBE FROM {})", relation));
  std::set<std::string> names;
  for (std::size_t row = 0; row < columns.rows(); ++row) names.emplace(columns.text(row, 0));
  return names;
}

std::string selected_rows(const Recording& recording, const Selection& selection,
                          const std::string& relation) {
  const std::set<std::string> columns = column_names(recording, relation);
  const std::string end = columns.contains("dur") ? "r.ts + greatest(r.dur, 1)" : "r.ts + 1";
  std::string join;
  std::string condition = "true";
  if (selection.from) condition += fmt::format(" AND {} > {}", end, *selection.from);
  if (selection.to) condition += fmt::format(" AND r.ts < {}", *selection.to);
  if (columns.contains("thread_id") && selects_threads(selection)) {
    condition += " AND r.thread_id IN (SELECT thread_id FROM threads)";
  }
  if (columns.contains("thread_id") && selection.intervals) {
    // A thread's windows lie apart, so if the row overlaps any, it overlaps the last to start.
    join = fmt::format("ASOF JOIN selected_windows w ON r.thread_id = w.thread_id AND {} > w.start",
                       end);
    condition += " AND w.start + w.length > r.ts";
  }
  if (columns.contains("state") && !selection.states.empty()) {
    std::string names;
    for (const State state : selection.states) names += fmt::format("'{}',", name_of(state));
    condition += " AND r.state IN (" + names + ")";
  }
  if (columns.contains("dur") && selection.min_wait) {
    condition += fmt::format(" AND r.dur >= {}", *selection.min_wait);
  }
  return fmt::format("(SELECT r.* FROM {} r {} WHERE {})", relation, join, condition);
}

void select_trace_rows(const Recording& recording, const Selection& selection) {
  if (!selection.clips_time() && !selects_threads(selection) && selection.states.empty() &&
      !selection.min_wait) {
    return;
  }
  for (const std::string name : {"spans", "syscalls", "futex_wakes", "idle_gaps", "cpu_busy",
                                 "irqs", "block_io", "events"}) {
    recording.query(fmt::format("CREATE OR REPLACE VIEW {} AS FROM {}", name,
                                selected_rows(recording, selection, "memory.main." + name)));
  }
}

}  // namespace dwell
