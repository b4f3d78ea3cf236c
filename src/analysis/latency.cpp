#include "analysis/latency.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/needs.h"
#include "analysis/row_filter.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"

namespace dwell {
namespace {

std::string rows_of_query(const Recording& recording, const std::string& query) {
  recording.query(
      "CREATE TABLE given_rows AS SELECT COLUMNS('(?i)^(ts|dur|count|thread_id|tid|name|"
      "state|cpu|device)$') FROM query($1)",
      {query});
  const std::set<std::string> columns = column_names(recording, "given_rows");
  std::string more;
  for (const std::string name : {"count", "thread_id", "name", "state", "cpu", "device"}) {
    if (columns.contains(name)) more += ", r." + name;
  }
  const bool by_tid = columns.contains("tid") && !columns.contains("thread_id");
  return fmt::format(
      "(SELECT ts::BIGINT AS ts, dur::BIGINT AS dur{} FROM given_rows r {} "
      "WHERE ts IS NOT NULL AND dur::DOUBLE BETWEEN 0 AND 4e18 AND {})",
      by_tid ? more + ", t.thread_id" : more,
      by_tid ? "ASOF LEFT JOIN all_threads t ON t.tid = r.tid AND t.start_ts <= r.ts" : "",
      columns.contains("count") ? "r.count > 0 AND isfinite(r.count::DOUBLE)" : "true");
}

void warn_of_idle_filters(const Selection& selection, const std::set<std::string>& columns) {
  if (!selection.states.empty() && !columns.contains("state")) {
    warn("--state does not narrow these events, which have no state");
  }
  if (!columns.contains("thread_id") && (!selection.pids.empty() || !selection.tids.empty() ||
                                         selection.thread || selection.intervals)) {
    warn("--pid, --tid, --thread and --intervals do not narrow events without a thread_id");
  }
}

// Returns whether the rows have counts of their own.
bool define_measured(const Recording& recording, const Selection& selection,
                     const LatencyOptions& options) {
  const std::string rows = latency_rows(recording, options);
  const std::set<std::string> columns = column_names(recording, rows);
  warn_of_idle_filters(selection, columns);
  const auto column = [&](const std::string& name, const std::string& otherwise) {
    return columns.contains(name) ? name : otherwise;
  };
  const std::string name = column("name", column("state", "''"));
  std::string condition = options.names.empty() ? "true" : "false";
  for (std::size_t i = 1; i <= options.names.size(); ++i) {
    // A request goes by its device, its operation or both.
    condition += options.kind == LatencyKind::block
                     ? fmt::format(" OR contains(' ' || name || ' ', ' ' || ${} || ' ')", i)
                     : fmt::format(" OR {}::VARCHAR = ${}", name, i);
  }
  const bool weighted = columns.contains("count");
  // Joins are too dear to repeat, while a plain table is quicker to scan again than to copy.
  const bool copy = !options.names.empty() || selection.intervals ||
                    options.kind == LatencyKind::waits || options.kind == LatencyKind::runqueue;
  recording.query(
      fmt::format("CREATE {} measured_rows AS SELECT ts, dur, {} AS thread_id, {} AS name{} "
                  "FROM {} WHERE {}",
                  copy ? "TABLE" : "VIEW", column("thread_id", "NULL::UINTEGER"), name,
                  weighted ? ", count::DOUBLE AS count" : "",
                  selected_rows(recording, selection, rows), condition),
      {options.names.begin(), options.names.end()});
  recording.query(fmt::format("CREATE VIEW measured AS SELECT *{} FROM measured_rows",
                              weighted ? "" : ", 1::DOUBLE AS count"));
  return weighted;
}

std::vector<Latencies::Summary> summarise(const Recording& recording, std::string_view key,
                                          bool weighted) {
  std::string shares;
  for (const double percentile : kPercentiles) {
    // The margin keeps rounding in the sums from skipping a row that just reaches the share.
    shares += weighted ? fmt::format("min(dur) FILTER (reached >= {} / 100 - 1e-12),", percentile)
                       : fmt::format("{:.4f},", percentile / 100);
  }
  const Result result = recording.query(
      fmt::format("SELECT coalesce(key::VARCHAR, 'NULL'), sum(count), min(dur), "
                  "       (sum(dur * count) / sum(count))::BIGINT, max(dur), {} "
                  "FROM (SELECT {} AS key, dur, count{} FROM measured) GROUP BY key "
                  "ORDER BY sum(dur * count) DESC, key",
                  weighted ? "[" + shares + "]" : "quantile_disc(dur, [" + shares + "])", key,
                  weighted ? ", sum(count) OVER (PARTITION BY key ORDER BY dur) / "
                             "sum(count) OVER (PARTITION BY key) AS reached"
                           : ""));
  std::vector<Latencies::Summary> summaries;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    summaries.push_back({std::string(result.text(row, 0)), result.real(row, 1),
                         result.integer(row, 2), result.integer(row, 3), result.integer(row, 4)});
    const std::vector<std::int64_t> lengths = result.integers(row, 5);
    std::copy(lengths.begin(), lengths.end(), summaries.back().percentiles.begin());
  }
  return summaries;
}

std::vector<Latencies::Bucket> count_buckets(const Recording& recording) {
  // Lengths with the same first digit and number of digits share a bucket.
  const Result result = recording.query(R"(
      SELECT (power * if(digit >= 5, 5, least(digit, 2)))::BIGINT AS edge,
             least(power * if(digit >= 5, 10, if(digit >= 2, 5, digit + 1)), 9e18)::BIGINT,
             sum(count)
      FROM (SELECT pow(10, length(shortest::VARCHAR) - 1) AS power,
                   left(shortest::VARCHAR, 1)::INTEGER AS digit, count
            FROM (SELECT min(dur) AS shortest, sum(count) AS count
                  FROM (SELECT dur, count, log10(dur + 0.5) AS size FROM measured)
                  GROUP BY (floor(size) + floor(size - log10(2)) + floor(size - log10(5)))::TINYINT))
      GROUP BY ALL ORDER BY edge)");
  std::vector<Latencies::Bucket> buckets;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    buckets.push_back({result.integer(row, 0), result.integer(row, 1), result.real(row, 2)});
  }
  return buckets;
}

std::vector<Latencies::Outlier> find_outliers(const Recording& recording,
                                              const LatencyOptions& options) {
  const bool hide_idle = options.kind == LatencyKind::waits && !options.idle_outliers;
  recording.query(fmt::format(
      "CREATE TABLE longest AS SELECT row_number() OVER () AS id, * FROM ("
      "  SELECT ts, dur, thread_id, name FROM measured {} ORDER BY dur DESC, ts LIMIT {})",
      hide_idle ? "ANTI JOIN (SELECT thread_id, ts FROM all_waits SEMI JOIN idle_waits USING "
                  "(thread_id, stack_id) WHERE state = 'sleeping') USING (thread_id, ts)"
                : "",
      options.outliers));
  return describe_outliers(recording, options.kind);
}

}  // namespace

std::string latency_rows(const Recording& recording, const LatencyOptions& options) {
  switch (options.kind) {
    case LatencyKind::waits:
      need_in_import(recording, "latency", {TraceEvents::switches});
      return is_trace(recording) ? "traced_waits" : "all_waits";
    case LatencyKind::runqueue:
      need_wakers(recording, "latency --of runqueue");
      return is_trace(recording) ? "queue_stays" : "sampled_queue_stays";
    case LatencyKind::syscalls:
      need_trace(recording, "latency --of syscalls", "the entries and exits of system calls",
                 {TraceEvents::syscalls});
      return "(SELECT ts, dur, thread_id, name FROM syscall_rows JOIN syscall_names USING "
             "(name_id))";
    case LatencyKind::irqs:
      need_trace(recording, "latency --of irqs", "the entries and exits of interrupt handlers",
                 {TraceEvents::interrupts});
      return "irqs";
    case LatencyKind::block:
      need_trace(recording, "latency --of block", "block requests", {TraceEvents::block});
      return "(SELECT ts, dur, thread_id, device, device || ' ' || op AS name FROM block_rows)";
    case LatencyKind::query: break;
  }
  return rows_of_query(recording, options.query);
}

std::string latency_caveat(const Recording& recording, LatencyKind kind, bool estimated) {
  if (kind > LatencyKind::runqueue || is_trace(recording)) return {};
  if (recording.meta("backend") == "proc") {
    return "The proc backend polls, so it sees lengths only roughly, and short waits as one.";
  }
  if (const auto least = parse_integer<Nanos>(recording.meta("min_wait_ns").value_or(""));
      least > 0) {
    return "Waits under " + format_duration(*least) + " were not recorded.";
  }
  return estimated ? "Short waits are estimated from a sample; record --trace keeps them all." : "";
}

std::vector<Latencies::Outlier> describe_outliers(const Recording& recording, LatencyKind kind) {
  // An event's stack is that of the longest wait within it. A request may outlast its submitter's
  // interest in it, so there only a wait for storage counts.
  const Result result = recording.query(R"(
      WITH stacks AS (
        SELECT id, arg_max(path_id, w.dur) AS path_id
        FROM longest l JOIN wait_rows w
          ON w.thread_id = l.thread_id AND w.ts < l.ts + l.dur AND w.ts + w.dur > l.ts
        WHERE $1 = 0 OR w.state = 'iowait'
        GROUP BY id),
      functions AS (
        SELECT id, arg_max(name, (position, depth)) AS function
        FROM (SELECT id, unnest(locations) AS location_id,
                     generate_subscripts(locations, 1) AS position
              FROM stacks JOIN all_paths USING (path_id))
        JOIN frame_kinds USING (location_id) WHERE kind = 'own' GROUP BY id)
      SELECT ts, dur, l.name::VARCHAR, tid, t.name, function, ts + dur = end_ts
      FROM longest l LEFT JOIN all_threads t USING (thread_id) LEFT JOIN functions USING (id)
      ORDER BY id)",
                                        {std::int64_t{kind == LatencyKind::block}});
  std::vector<Latencies::Outlier> outliers;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    outliers.push_back({
        .ts = result.integer(row, 0),
        .dur = result.integer(row, 1),
        .name = std::string(result.text(row, 2)),
        .tid = result.is_null(row, 3) ? std::nullopt : std::optional(result.integer(row, 3)),
        .thread = std::string(result.text(row, 4)),
        .function = std::string(result.text(row, 5)),
        .unfinished = result.boolean(row, 6),
    });
  }
  return outliers;
}

Latencies measure_latencies(const Recording& recording, const Selection& selection,
                            const LatencyOptions& options) {
  Latencies latencies;
  latencies.estimated = define_measured(recording, selection, options) &&
                        recording.query("FROM measured WHERE count <> 1 LIMIT 1").rows() > 0;
  latencies.by_name = summarise(recording, "name", latencies.estimated);
  if (latencies.by_name.empty()) return latencies;
  latencies.all = latencies.by_name.size() == 1 ? latencies.by_name[0]
                                                : summarise(recording, "0", latencies.estimated)[0];
  latencies.all.name = "all";
  latencies.buckets = count_buckets(recording);
  latencies.outliers = find_outliers(recording, options);
  return latencies;
}

}  // namespace dwell
