#include "analysis/selection.h"

#include <fmt/core.h>

#include <array>
#include <limits>

#include "analysis/clipping.h"
#include "analysis/pasted.h"
#include "analysis/sampled_events.h"
#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "model/frame_names.h"

DWELL_EMBEDDED(analysis_sql)

namespace dwell {
namespace {

constexpr std::array kSelectable{"threads", "thread_time", "samples", "waits",
                                 "stacks",  "paths",       "frames"};
// Of the stack, the path and the location that --min-wait adds. No writer counts this far.
constexpr std::string_view kShortWaitsId = "4294967295::UINTEGER";

std::string_view unfiltered_views() {
  static const std::string sql = [] {
    std::string views;
    for (const char* name : kSelectable) {
      views += fmt::format("CREATE VIEW all_{0} AS FROM memory.main.{0};\n", name);
    }
    return views;
  }();
  return sql;
}

void replace(const Recording& recording, std::string_view name, const std::string& query) {
  recording.query(fmt::format("CREATE VIEW {} AS {}", name, query));
}

template <class Item, class Spell>
std::string comma_list(const std::vector<Item>& items, Spell spell) {
  std::string list;
  for (const Item& item : items) list += (list.empty() ? "" : ", ") + spell(item);
  return list;
}

// DuckDB goes on to quote our statement, which the user never wrote.
std::string first_line(const Error& error) { return std::string(split(error.what(), '\n')[0]); }

[[noreturn]] void refuse_for_lack_of_threads(const Recording& recording) {
  constexpr std::size_t kMostShown = 6;
  const Result some = recording.query(
      "SELECT name, pid, tid FROM all_threads QUALIFY row_number() OVER (PARTITION BY name ORDER "
      "BY thread_id) = 1 ORDER BY start_ts - end_ts, thread_id");
  std::string text;
  for (std::size_t row = 0; row < std::min(some.rows(), kMostShown); ++row) {
    text += fmt::format("{}{} (pid {}, tid {})", row > 0 ? ", " : "", some.text(row, 0),
                        some.integer(row, 1), some.integer(row, 2));
  }
  throw Error("no thread in " + recording.path() + " matches the filters",
              (text.empty() ? "" : "one of " + printable(text) + "\n") + "dwell sql " +
                  file_word(recording.path()) + " 'FROM threads'");
}

// Returns a condition on thread_id.
std::string select_threads(const Recording& recording, const Selection& selection) {
  if (selection.pids.empty() && selection.tids.empty() && !selection.thread) return "true";
  const auto among = [](const std::string& column, const std::vector<int>& ids) {
    const std::string list = comma_list(ids, [](int id) { return std::to_string(id); });
    return ids.empty() ? "true" : column + " IN (" + list + ")";
  };
  const std::string pattern = selection.thread.value_or("");
  try {
    recording.query("SELECT regexp_matches('', $1)", {pattern});
  } catch (const Error& error) {
    throw UsageError(
        fmt::format("--thread: '{}' is not a regular expression: {}", pattern, first_line(error)),
        "--thread '^worker-[0-9]+$'");
  }
  recording.query(fmt::format("CREATE TABLE selected_threads AS FROM all_threads WHERE {} AND "
                              "{} AND regexp_matches(name, $1)",
                              among("pid", selection.pids), among("tid", selection.tids)),
                  {pattern});
  if (recording.query("FROM selected_threads LIMIT 1").rows() == 0) {
    refuse_for_lack_of_threads(recording);
  }
  return "thread_id IN (SELECT thread_id FROM selected_threads)";
}

std::string state_condition(const Selection& selection) {
  if (selection.states.empty()) return "true";
  const auto quoted = [](State state) { return fmt::format("'{}'", name_of(state)); };
  return "state IN (" + comma_list(selection.states, quoted) + ")";
}

// Makes `selected_windows`: each thread's intervals within from and to, merged where they overlap,
// and with the length of all before them.
void find_windows(const Recording& recording, std::string_view query, Nanos from, Nanos to) {
  try {
    recording.query(
        "CREATE TABLE given_intervals AS SELECT thread_id::UINTEGER AS thread_id, "
        "ts::BIGINT AS ts, ts::BIGINT + dur::BIGINT AS end_ts FROM query($1)",
        {std::string(query)});
  } catch (const Error& error) {
    throw Error("--intervals: " + first_line(error),
                "one SELECT with the columns thread_id, ts and dur, such as\n"
                "--intervals 'SELECT thread_id, ts, dur FROM waits WHERE dur > 10000000'");
  }
  recording.query(fmt::format(R"(
      CREATE TABLE selected_windows AS
      WITH cut AS (
        SELECT thread_id, greatest(ts, {0}) AS first, max(least(end_ts, {1})) AS last
        FROM given_intervals WHERE end_ts > ts AND end_ts > {0} AND ts < {1} GROUP BY ALL),
      apart AS (
        SELECT thread_id, last, greatest(first, max(last) OVER (
                 PARTITION BY thread_id ORDER BY first
                 ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS start
        FROM cut)
      SELECT thread_id, start, last - start AS length,
             (sum(last - start) OVER (PARTITION BY thread_id ORDER BY start))::BIGINT
               - (last - start) AS before
      FROM apart WHERE last > start;
      DROP TABLE given_intervals)",
                              from, to));
}

// The rows of `table` that lie in the selected time, with `part`: the share of each that does.
// A row without a duration is a point.
std::string rows_in_time(std::string_view table, const Selection& selection, Nanos from, Nanos to) {
  if (!selection.intervals) {
    return fmt::format(R"(
        SELECT *, (least(ts + greatest(dur, 1), {2}) - greatest(ts, {1})) / greatest(dur, 1) AS part
        FROM {0} WHERE ts < {2} AND ts + greatest(dur, 1) > {1})",
                       table, from, to);
  }
  // The selected time before the row's end, less that before its start. Two look-ups serve however
  // many windows it spans, where a join on overlap would compare every row with every window.
  return fmt::format(R"(
      SELECT r.*, (b.before + least(r.ts + greatest(r.dur, 1) - b.start, b.length)
                   - if(a.start IS NULL, 0, a.before + least(r.ts - a.start, a.length)))
                  / greatest(r.dur, 1) AS part
      FROM {} r
      ASOF JOIN selected_windows b
        ON r.thread_id = b.thread_id AND r.ts + greatest(r.dur, 1) >= b.start
      ASOF LEFT JOIN selected_windows a ON r.thread_id = a.thread_id AND r.ts >= a.start)",
                     table);
}

void select_rows(const Recording& recording, const Selection& selection,
                 const std::string& condition) {
  // A hit is a row of `events`, so it is a sample only for a command that shows its event.
  std::string samples =
      hit_events(recording).empty()
          ? "FROM all_samples WHERE " + condition
          : "FROM (FROM all_samples UNION ALL BY NAME FROM memory.main.hit_samples "
            "WHERE event = getvariable('event')) WHERE " +
                condition;
  if (selection.event) samples += " AND " + select_event(recording, *selection.event).condition();
  std::string waits = "FROM all_waits WHERE " + condition;
  if (selection.min_wait) {
    samples = fmt::format(
        "SELECT * REPLACE (if(wait_dur < {0}, {1}, stack_id) AS stack_id,"
        "                  if(wait_dur < {0}, {1}, path_id) AS path_id) {2}",
        *selection.min_wait, kShortWaitsId, samples);
    waits += fmt::format(" AND dur >= {}", *selection.min_wait);
  }
  if (selection.clips_time()) {
    const Nanos from = selection.from.value_or(std::numeric_limits<Nanos>::min() / 2);
    const Nanos to = selection.to.value_or(std::numeric_limits<Nanos>::max() / 2);
    if (selection.intervals) find_windows(recording, *selection.intervals, from, to);
    const auto clipped = [&](const std::string& rows, std::string_view more) {
      return fmt::format(
          "SELECT * EXCLUDE (part) REPLACE ((weight * part)::BIGINT AS weight{}) FROM ({}) "
          "WHERE part > 0",
          more, rows_in_time("(" + rows + ")", selection, from, to));
    };
    samples = clipped(samples, "");
    waits = clipped(waits, ", count * part AS count");
  }
  // The joins with the windows are too dear to repeat for every query.
  const char* kind = selection.intervals ? "TABLE" : "VIEW";
  recording.query(
      fmt::format("CREATE {0} samples AS {1}; CREATE {0} waits AS {2}", kind, samples, waits));
  replace(recording, "thread_time",
          selection.clips_time() ? "SELECT thread_id, tid, state, sum(weight)::BIGINT AS ns FROM "
                                   "samples WHERE event = 'wall' GROUP BY ALL"
                                 : "FROM all_thread_time WHERE " + condition);
}

void select_frames(const Recording& recording, const Selection& selection) {
  std::string stacks = "FROM all_stacks";
  std::string frames = "FROM all_frames";
  if (selection.no_kernel) {
    stacks = fmt::format(
        "SELECT * EXCLUDE (kept) REPLACE (if(kept = [], ['{}'], kept) AS frames) FROM (SELECT *, "
        "list_filter(frames, lambda name: NOT ends_with(name, '{}')) AS kept FROM all_stacks)",
        kOnlyKernel, frame_names::kKernelSuffix);
    frames += fmt::format(" WHERE NOT ends_with(name, '{}')", frame_names::kKernelSuffix);
  }
  if (selection.min_wait) {
    stacks +=
        fmt::format(" UNION ALL BY NAME SELECT {} AS stack_id, ['{}'] AS frames, false AS complete",
                    kShortWaitsId, frame_names::kShortWaits);
    frames += fmt::format(
        " UNION ALL BY NAME SELECT {} AS location_id, 0::UINTEGER AS depth, '{}' AS name",
        kShortWaitsId, frame_names::kShortWaits);
    replace(recording, "paths",
            fmt::format("FROM all_paths UNION ALL BY NAME "
                        "SELECT {0} AS path_id, {0} AS stack_id, [{0}] AS locations",
                        kShortWaitsId));
  }
  replace(recording, "stacks", stacks);
  replace(recording, "frames", frames);
}

}  // namespace

void apply_selection(const Recording& recording, const Selection& selection) {
  recording.define_on_demand(unfiltered_views());
  recording.define_on_demand(analysis_sql());

  const std::string threads = select_threads(recording, selection);
  const std::string condition = threads + " AND " + state_condition(selection);
  if (condition != "true AND true" || selection.clips_time() || selection.min_wait ||
      selection.event || !hit_events(recording).empty()) {
    select_rows(recording, selection, condition);
  }
  if (threads != "true") replace(recording, "threads", "FROM selected_threads");
  if (selection.no_kernel || selection.min_wait) select_frames(recording, selection);
}

std::string rows_with_parts(std::string_view table, const Selection& selection) {
  const std::string rows =
      fmt::format("(FROM {} WHERE thread_id IN (SELECT thread_id FROM threads))", table);
  if (!selection.clips_time()) return "(SELECT *, 1 AS part FROM " + rows + ")";
  const Nanos from = selection.from.value_or(std::numeric_limits<Nanos>::min() / 2);
  const Nanos to = selection.to.value_or(std::numeric_limits<Nanos>::max() / 2);
  return "(FROM (" + rows_in_time(rows, selection, from, to) + ") WHERE part > 0)";
}

std::string samples_during(const Recording& recording, const std::string& intervals) {
  find_windows(recording, intervals, 0, std::numeric_limits<Nanos>::max() / 2);
  return "SELECT * EXCLUDE (part) REPLACE ((weight * part)::BIGINT AS weight) FROM " +
         rows_with_parts("samples", {.intervals = intervals});
}

std::string_view analysis_sql() { return embedded_analysis_sql(); }

}  // namespace dwell
