#include "analysis/latency_band.h"

#include <fmt/core.h>

#include "analysis/clipping.h"
#include "analysis/row_filter.h"
#include "base/error.h"

namespace dwell {
namespace {

// Those of a trace are a sample of its waits, but they alone have stacks.
std::string events_with_stacks(const Recording& recording, const LatencyBand& band) {
  std::string all = latency_rows(recording, {.kind = band.kind, .query = band.query});
  switch (band.kind) {
    case LatencyKind::waits: return "all_waits";
    case LatencyKind::runqueue: return "sampled_queue_stays";
    case LatencyKind::syscalls:
      return "(SELECT ts, dur, thread_id, name, off_cpu_ns FROM syscall_rows "
             "JOIN syscall_names USING (name_id))";
    default: return all;
  }
}

// The waits, and the parts of waits, that begin within one of `events`.
std::string waits_within(std::string_view events) {
  return fmt::format(
      "SELECT s.* FROM (FROM samples WHERE wait_dur IS NOT NULL) s ASOF JOIN {} e "
      "ON s.thread_id = e.thread_id AND s.ts >= e.ts WHERE s.ts < e.ts + e.dur",
      events);
}

// A CPU sample seldom falls into a short call, so the time on a CPU goes to the call's own stack.
std::string within_calls() {
  return waits_within("(FROM band_events WHERE off_cpu_ns > 0)") + R"(
      UNION ALL BY NAME
      SELECT ts, thread_id, tid, 'wall' AS event, 'running' AS state,
             (weight * (1 - off_cpu_ns / e.dur))::BIGINT AS weight, stack_id, e.dur, path_id
      FROM syscall_stacks JOIN band_events e USING (thread_id, ts)
      JOIN threads USING (thread_id) JOIN paths USING (path_id) WHERE off_cpu_ns < e.dur)";
}

}  // namespace

void select_latency_band(const Recording& recording, const Selection& selection,
                         const LatencyBand& band) {
  const std::string rows = events_with_stacks(recording, band);
  const std::set<std::string> columns = column_names(recording, rows);
  if (!columns.contains("thread_id")) {
    throw Error("these events belong to no thread, so they have no stacks",
                band.kind == LatencyKind::query ? "select thread_id too" : "");
  }
  std::string condition = fmt::format("dur BETWEEN {} AND {}", band.least, band.most);
  if (band.name && (columns.contains("name") || columns.contains("state"))) {
    // DuckDB 1.4 loses the type of a parameter within a CTE that is inlined twice.
    recording.query("CREATE TABLE band_name AS SELECT $1::VARCHAR", {*band.name});
    condition += fmt::format(" AND {}::VARCHAR IN (FROM band_name)",
                             columns.contains("name") ? "name" : "state");
  }
  const std::string events =
      fmt::format("FROM {} WHERE {}", selected_rows(recording, selection, rows), condition);
  if (band.kind == LatencyKind::block || band.kind == LatencyKind::query) {
    // These may overlap each other, and begin within a wait.
    recording.query("CREATE TABLE band_events AS " + events);
    recording.query("CREATE TABLE band_samples AS " +
                    samples_during(recording, "FROM band_events"));
  } else {
    // Calls may be tens of millions, which are quicker to scan twice than to copy.
    recording.query(fmt::format(
        "CREATE TABLE band_samples AS WITH band_events AS NOT MATERIALIZED ({}) {}", events,
        band.kind == LatencyKind::syscalls ? within_calls() : waits_within("band_events")));
  }
  recording.query("CREATE OR REPLACE VIEW samples AS FROM band_samples");
}

}  // namespace dwell
