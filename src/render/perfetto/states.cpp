#include "render/perfetto/states.h"

#include <fmt/core.h>

#include "base/messages.h"
#include "render/perfetto/scheduler.h"
#include "store/each_row.h"

namespace dwell::perfetto {
namespace {

constexpr const char* kSpans = R"(
    SELECT ts, ts + dur AS end_ts, thread_id, state::VARCHAR AS state,
           nullif(cpu, 65535)::INTEGER AS cpu, waker_kind::VARCHAR AS waker_kind, waker_thread_id
    FROM span_rows SEMI JOIN threads USING (thread_id) WHERE dur > 0)";

// A thread runs between its waits. One that has none is drawn only if it never did anything else:
// otherwise its file has totals, and no times.
constexpr const char* kWaitsAndGaps = R"(
    WITH own AS (FROM wait_rows SEMI JOIN threads USING (thread_id)),
    edges AS (
      SELECT *, ts + dur AS end_ts, ts + greatest(dur - coalesce(runqueue_ns, 0), 0) AS woken FROM own),
    bounds AS (
      SELECT thread_id, ts, end_ts FROM edges
      UNION ALL
      SELECT thread_id, unnest([start_ts - 1, end_ts]), unnest([start_ts, end_ts]) FROM threads
      WHERE thread_id IN (
        SELECT thread_id FROM own UNION
        SELECT thread_id FROM all_thread_time GROUP BY ALL HAVING bool_and(state = 'running')))
    FROM (
      SELECT ts, woken AS end_ts, thread_id, state, NULL::INTEGER AS cpu, waker_kind, waker_thread_id
      FROM edges
      UNION ALL
      SELECT woken, end_ts, thread_id, 'runnable', NULL, NULL, NULL FROM edges
      UNION ALL
      SELECT end_ts, lead(ts) OVER (PARTITION BY thread_id ORDER BY ts, end_ts), thread_id,
             'running', NULL, NULL, NULL
      FROM bounds)
    WHERE end_ts > ts)";

// After a thread's last stretch comes its exit. If it lives on, it only gives up its CPU.
std::string changes_query(const char* stretches, Nanos from, Nanos to) {
  return fmt::format(R"(
      WITH shown AS NOT MATERIALIZED (FROM ({0}) WHERE end_ts > {1} AND ts < {2}),
      last AS (SELECT thread_id, max(end_ts) AS end_ts, arg_max(state, end_ts) AS state,
                      arg_max(cpu, end_ts) AS cpu FROM shown GROUP BY ALL)
      FROM (SELECT greatest(ts, {1}) AS ts, thread_id, state, cpu, waker_kind, waker_thread_id, least(end_ts, {2})
            FROM shown
            UNION ALL
            SELECT least(end_ts, {2}), thread_id, if(end_ts < {2}, NULL, 'runnable'), cpu, NULL, NULL, NULL
            FROM last WHERE end_ts < {2} OR state = 'running')
      ORDER BY ts, state IS NOT DISTINCT FROM 'running', thread_id)",
                     stretches, from, to);
}

StateChange change_in(const Result& rows, std::size_t row, const Packets& packets) {
  const std::string_view waker_kind = rows.text(row, 4);
  return {
      .ts = rows.integer(row, 0),
      .task = packets.task(rows.integer(row, 1)),
      .state = state_named(rows.text(row, 2)),
      .cpu =
          rows.is_null(row, 3) ? std::nullopt : std::optional<std::uint32_t>(rows.integer(row, 3)),
      .waker = rows.is_null(row, 5) ? nullptr : packets.task(rows.integer(row, 5)),
      .woken_by_interrupt = !waker_kind.empty() && waker_kind != name_of(WakerKind::thread),
  };
}

// The kernel has no word for these states, so they also get slices, on a track below the thread's.
class StateNotes {
 public:
  explicit StateNotes(Packets& packets) : packets_(packets) {}

  void add(const StateChange& change, Nanos end) {
    constexpr std::uint64_t kAboveAllTids = std::uint64_t{1} << 32;
    if (change.state != State::unknown && change.state != State::throttled) return;
    const std::uint64_t uuid = kAboveAllTids + Packets::track_of(*change.task);
    if (declared_.insert(uuid).second) {
      packets_.add([&](pbf_writer& fields) {
        pbf_writer descriptor(fields, packet::kTrackDescriptor);
        descriptor.add_uint64(track::kUuid, uuid);
        descriptor.add_uint64(track::kParentUuid, Packets::track_of(*change.task));
        descriptor.add_string(track::kName, "other states");
      });
    }
    packets_.add([&](pbf_writer& fields) {
      pbf_writer event = packets_.slice_edge(fields, uuid, change.ts, track_event::kSliceBegin);
      event.add_string(track_event::kName, std::string(name_of(change.state.value_or(State{}))));
    });
    packets_.end_slice(uuid, end);
  }

 private:
  Packets& packets_;
  std::set<std::uint64_t> declared_;
};

void warn_of_unseen_waits(const Recording& recording) {
  const Result sums = recording.query(R"(
      SELECT (SELECT sum(ns) FROM all_thread_time SEMI JOIN threads USING (thread_id)
              WHERE state <> 'running' AND thread_id IN (SELECT thread_id FROM wait_rows))
             - (SELECT sum(dur) FROM wait_rows SEMI JOIN threads USING (thread_id)),
             (SELECT sum(ns) FROM all_thread_time SEMI JOIN threads USING (thread_id)
              WHERE state = 'running'))");
  const Nanos unseen = sums.integer(0, 0);
  if (unseen <= 0 || unseen <= sums.integer(0, 1) / 10) return;
  warn(format_duration(unseen) + " of waits that were not sampled are drawn as running",
       "dwell record --trace, which keeps every switch");
}

}  // namespace

void write_states(const Recording& recording, const Selection& selection, Packets& packets) {
  const bool has_spans = recording.query("FROM span_rows LIMIT 1").rows() > 0;
  if (!has_spans) warn_of_unseen_waits(recording);
  const auto [from, to] = selected_time(recording, selection);
  Scheduler scheduler(packets);
  StateNotes notes(packets);
  for_each_row(recording, changes_query(has_spans ? kSpans : kWaitsAndGaps, from, to),
               [&](const Result& rows, std::size_t row) {
                 const StateChange change = change_in(rows, row, packets);
                 if (change.task == nullptr) return;
                 scheduler.on(change);
                 notes.add(change, rows.integer(row, 6));
               });
  scheduler.finish();
}

}  // namespace dwell::perfetto
