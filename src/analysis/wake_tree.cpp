#include "analysis/wake_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/clipping.h"
#include "analysis/spread.h"

namespace dwell {
namespace {

// From the columns thread_id, tid and name.
WakeTree::Thread thread_at(const Result& rows, std::size_t row, std::size_t column) {
  return {rows.integer(row, column), rows.integer(row, column + 1),
          std::string(rows.text(row, column + 2))};
}

void add_edges(const Recording& recording, std::size_t most, WakeTree& tree) {
  const Result rows = recording.query(fmt::format(R"(
      SELECT edge_id, parent_edge_id, waker.thread_id, waker.tid, waker.name, woken.thread_id,
             woken.tid, woken.name, ts, count, mean_delay_ns, max_delay_ns,
             coalesce(lock.name, printf('0x%x', lock.address)), edge.locks, all_edges, all_wakes
      FROM (SELECT *, count(*) OVER () AS all_edges, sum(count) OVER () AS all_wakes
            FROM wake_edges ORDER BY count DESC, ts, edge_id LIMIT {}) edge
      JOIN all_threads woken ON woken.thread_id = woken_thread_id
      LEFT JOIN all_threads waker ON waker.thread_id = waker_thread_id
      LEFT JOIN locks lock USING (lock_id)
      ORDER BY ts, edge_id)",
                                                  most));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    tree.edges.push_back({
        .id = rows.integer(row, 0),
        .parent = integer_if_any(rows, row, 1),
        .waker = rows.is_null(row, 2) ? std::nullopt : std::optional(thread_at(rows, row, 2)),
        .woken = thread_at(rows, row, 5),
        .ts = rows.integer(row, 8),
        .count = rows.integer(row, 9),
        .mean_delay = integer_if_any(rows, row, 10),
        .max_delay = integer_if_any(rows, row, 11),
        .lock = std::string(rows.text(row, 12)),
        .locks = rows.integer(row, 13),
    });
    tree.all_edges = rows.integer(row, 14);
    tree.all_wakes = rows.integer(row, 15);
  }
}

void add_stranded(const Recording& recording, WakeTree& tree) {
  const Result rows = recording.query(fmt::format(R"(
      CREATE TABLE examined_wakes AS FROM futex_wake_rows ORDER BY run_ts - ts DESC LIMIT {};
      CREATE OR REPLACE VIEW futex_wake_rows AS FROM examined_wakes;
      SELECT thread_id, tid, name, ts, dur, target_cpu, idle_cpu, idle_ns, waker_thread_id
      FROM stranded_wakes JOIN all_threads USING (thread_id) ORDER BY idle_ns DESC, ts)",
                                                  WakeTree::kMostExamined));
  std::map<std::pair<std::optional<std::int64_t>, std::int64_t>, std::int64_t> by_edge;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    tree.stranded.push_back({thread_at(rows, row, 0), rows.integer(row, 3), rows.integer(row, 4),
                             rows.integer(row, 5), rows.integer(row, 6), rows.integer(row, 7)});
    ++by_edge[{integer_if_any(rows, row, 8), rows.integer(row, 0)}];
  }
  for (WakeTree::Edge& edge : tree.edges) {
    edge.stranded =
        by_edge[{edge.waker ? std::optional(edge.waker->id) : std::nullopt, edge.woken.id}];
  }
}

}  // namespace

void select_wakes(const Recording& recording, const Selection& selection,
                  const std::string& chosen) {
  std::string condition = chosen;
  if (selection.clips_time() || !selection.pids.empty() || !selection.tids.empty() ||
      selection.thread) {
    constexpr std::string_view kBothEnds =
        "(SELECT wake_id, ts, 0 AS dur, unnest([waker_thread_id, woken_thread_id]) AS thread_id "
        "FROM memory.main.futex_wake_rows)";
    recording.query("CREATE TABLE selected_wakes AS SELECT wake_id FROM " +
                    rows_with_parts(kBothEnds, selection));
    condition += " AND wake_id IN (FROM selected_wakes)";
  }
  if (selection.min_wait) {
    condition += fmt::format(" AND coalesce(run_ts, ts) - wait_ts >= {}", *selection.min_wait);
  }
  // A wake is the step from the one of these states to the other.
  const auto concerns_wakes = [](State state) {
    return state == State::sleeping || state == State::runnable;
  };
  const std::vector<State>& states = selection.states;
  if (!states.empty() && std::none_of(states.begin(), states.end(), concerns_wakes)) {
    condition = "false";
  }
  recording.query("CREATE VIEW futex_wake_rows AS FROM memory.main.futex_wake_rows WHERE " +
                  condition);
}

WakeTree find_wake_tree(const Recording& recording, std::size_t most) {
  WakeTree tree;
  add_edges(recording, most, tree);
  add_stranded(recording, tree);
  return tree;
}

}  // namespace dwell
