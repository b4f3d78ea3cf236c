#include "analysis/why/start.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace dwell::why {
namespace {

// The query gives a thread_id, a start and an end.
std::vector<Window> selected_parts(const Recording& recording, const Selection& selection,
                                   const std::string& query) {
  const Result rows = recording.query(query);
  std::vector<Window> windows;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    Window window{static_cast<ThreadId>(rows.integer(row, 0)), rows.integer(row, 1),
                  rows.integer(row, 2)};
    window.from = std::max(window.from, selection.from.value_or(0));
    window.to = std::min(window.to, selection.to.value_or(window.to));
    if (window.from < window.to) windows.push_back(window);
  }
  return windows;
}

std::string main_threads_sql(const Recording& recording, const Selection& selection) {
  // An imported trace has no target, and its first thread is chance: take the busiest process.
  constexpr const char* kBusiest = R"(
      (SELECT sum(ns) FROM all_thread_time JOIN all_threads peer USING (thread_id)
       WHERE state = 'running' AND peer.pid = threads.pid
         AND if(peer.pid = 0, peer.tid, 0) = if(threads.pid = 0, threads.tid, 0))
      DESC NULLS LAST, )";
  return fmt::format(
      "SELECT thread_id, start_ts, end_ts FROM threads "
      "QUALIFY row_number() OVER ({} ORDER BY {} tid <> pid, start_ts, thread_id) = 1",
      selection.pids.empty() ? "" : "PARTITION BY pid",
      recording.meta("source_format") ? kBusiest : "");
}

// The busiest thread that lived in the selected time, if it ran more than `main`.
std::string busier_thread_sql(const Selection& selection, ThreadId main) {
  return fmt::format(R"(
      WITH ran AS (FROM all_thread_time WHERE state = 'running')
      SELECT thread_id, start_ts, end_ts FROM threads JOIN ran USING (thread_id)
      WHERE end_ts > {} AND start_ts < {}
        AND ns > (SELECT coalesce(sum(ns), 0) FROM ran WHERE thread_id = {})
      ORDER BY ns DESC, thread_id LIMIT 1)",
                     selection.from.value_or(0),
                     selection.to.value_or(std::numeric_limits<Nanos>::max()), raw(main));
}

// Whether sleeps that lead nowhere fill half its time, less that without a CPU. Make's waits lead
// to its compilers. A master too is woken by a child that exits, so where outsiders woke it more
// than once, every sleep counts; once may be the signal that ended the program.
bool mostly_awaits_outsiders(const Recording& recording, ThreadId thread,
                             std::string_view among_stacks) {
  const Result answer = recording.query(fmt::format(R"(
      WITH sleeps AS (
        SELECT weight * (1 - coalesce(runqueue_ns, 0) / greatest(dur, 1)) AS ns,
               coalesce(waker_kind IN ('thread', 'network'), false) AS sent,
               sent AND waker_thread_id IS NOT NULL AS leads_on,
               count(*) FILTER (sent AND NOT leads_on) OVER (PARTITION BY stack_id) AS outsiders
        FROM all_waits WHERE thread_id = {0} AND state = 'sleeping' AND {1})
      SELECT coalesce(2 * sum(ns) >= (
        SELECT sum(ns) FROM all_thread_time
        WHERE thread_id = {0} AND state NOT IN ('runnable', 'throttled')), false)
      FROM sleeps WHERE NOT leads_on OR outsiders > 1)",
                                                    raw(thread), among_stacks));
  return answer.boolean(0, 0);
}

// wait_kinds is dear, and the first question mostly settles the matter without it.
bool is_idle_master(const Recording& recording, ThreadId thread) {
  return mostly_awaits_outsiders(recording, thread, "true") &&
         mostly_awaits_outsiders(recording, thread,
                                 "stack_id IN (SELECT stack_id FROM wait_kinds WHERE for_work)");
}

}  // namespace

Start find_start(const Recording& recording, const Selection& selection) {
  const auto windows = [&](const std::string& query) {
    return selected_parts(recording, selection, query);
  };
  if (selection.intervals) {
    return {
        windows("SELECT thread_id, greatest(start, start_ts), least(start + length, end_ts) "
                "FROM selected_windows JOIN threads USING (thread_id) ORDER BY start")};
  }
  if (!selection.tids.empty() || selection.thread) {
    return {windows("SELECT thread_id, start_ts, end_ts FROM threads")};
  }
  const std::vector<Window> mains = windows(main_threads_sql(recording, selection));
  if (mains.size() != 1) return {mains};
  const ThreadId main = mains[0].thread;
  const std::vector<Window> busier = windows(busier_thread_sql(selection, main));
  if (busier.empty() || !is_idle_master(recording, main)) return {mains};
  return {busier, main};
}

}  // namespace dwell::why
