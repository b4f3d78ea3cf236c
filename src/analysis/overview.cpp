#include "analysis/overview.h"

#include <fmt/core.h>

#include "base/text.h"

namespace dwell {

std::string Overview::text(const std::string& key) const {
  const auto found = meta.find(key);
  return found != meta.end() ? found->second : "";
}

std::int64_t Overview::number(const std::string& key) const {
  return parse_integer<std::int64_t>(text(key)).value_or(0);
}

Overview read_overview(const Recording& recording) {
  Overview overview{.path = recording.path(), .event = shown_event(recording)};
  overview.other_events = other_events(recording, overview.event);
  const Result meta = recording.query("SELECT key, value FROM meta");
  for (std::size_t row = 0; row < meta.rows(); ++row) {
    overview.meta.emplace(meta.text(row, 0), meta.text(row, 1));
  }
  const Result losses = recording.query(
      "SELECT cause, count, remedy FROM losses WHERE count > 0 ORDER BY count DESC, cause");
  for (std::size_t row = 0; row < losses.rows(); ++row) {
    overview.losses.push_back({std::string(losses.text(row, 0)),
                               static_cast<std::uint64_t>(losses.integer(row, 1)),
                               std::string(losses.text(row, 2))});
  }
  const std::string weights =
      overview.event.is_wall()
          ? "thread_time"
          : fmt::format(
                "(SELECT thread_id, state, sum(weight) AS ns FROM samples WHERE {} "
                "GROUP BY thread_id, state, path_id)",
                overview.event.condition());
  // The row without a state has the counts. Its sum is cast only to refuse one that overflows.
  // Processes are not counted where some threads' are unknown, as in a trace without a state dump.
  const Result totals = recording.query(fmt::format(R"(
      SELECT state, sum(ns)::BIGINT, count(DISTINCT thread_id),
             if(bool_and(coalesce(pid, 0) <> 0 OR threads.tid = 0), count(DISTINCT nullif(pid, 0)), 0)
      FROM {} JOIN threads USING (thread_id) WHERE ns > 0 GROUP BY ROLLUP (state))",
                                                    weights));
  for (std::size_t row = 0; row < totals.rows(); ++row) {
    if (totals.is_null(row, 0)) {
      overview.threads = totals.integer(row, 2);
      overview.processes = totals.integer(row, 3);
    } else {
      const State state = state_named(totals.text(row, 0)).value_or(State::unknown);
      overview.states[state] += totals.integer(row, 1);
    }
  }
  return overview;
}

}  // namespace dwell
