#include "analysis/timeline/layout.h"

#include <unordered_map>

#include "analysis/needs.h"

namespace dwell::timeline {
namespace {

// An imported profile may have no times, and then its samples tell which threads matter.
std::vector<ThreadTrack> threads_of(const Recording& recording) {
  const Result rows = recording.query(R"(
      SELECT thread_id, pid, tid, name, start_ts, end_ts, coalesce(active, 0)
      FROM threads
      LEFT JOIN (SELECT thread_id, least(sum(ns), 9e18)::BIGINT AS active FROM thread_time
                 WHERE state NOT IN ('sleeping', 'stopped', 'unknown') GROUP BY ALL) USING (thread_id)
      LEFT JOIN (SELECT thread_id, count(*) AS hits FROM sample_rows GROUP BY ALL) USING (thread_id)
      WINDOW process AS (PARTITION BY pid)
      ORDER BY sum(active) OVER process DESC NULLS LAST, sum(hits) OVER process DESC NULLS LAST,
               pid, active DESC NULLS LAST, hits DESC NULLS LAST, thread_id)");
  std::vector<ThreadTrack> threads;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    threads.push_back({static_cast<ThreadId>(rows.integer(row, 0)),
                       static_cast<Pid>(rows.integer(row, 1)),
                       static_cast<Tid>(rows.integer(row, 2)), std::string(rows.text(row, 3)),
                       rows.integer(row, 4), rows.integer(row, 5), rows.integer(row, 6)});
  }
  return threads;
}

}  // namespace

Layout::Layout(const Recording& recording)
    : traced(is_trace(recording)), threads(threads_of(recording)) {
  const Result facts = recording.query(R"(
      SELECT greatest((SELECT max(try_cast(value AS BIGINT)) FROM meta WHERE key = 'duration_ns'),
                      (SELECT max(end_ts) FROM threads), (SELECT max(ts) FROM sample_rows),
                      (SELECT max(ts) FROM event_rows)),
             greatest((SELECT max(try_cast(value AS USMALLINT)) FROM meta WHERE key = 'cpus'),
                      (SELECT max(cpu)::INTEGER + 1 FROM idle_rows),
                      (SELECT max(nullif(cpu, 65535))::INTEGER + 1 FROM event_rows)),
             (SELECT count(*) > 0 FROM (FROM syscall_rows LIMIT 1)),
             (SELECT count(*) > 0 FROM (FROM irqs LIMIT 1)),
             (SELECT count(*) > 0 FROM (FROM event_rows LIMIT 1)))");
  duration = std::clamp<Nanos>(facts.integer(0, 0), 0, kLatest);
  cpus = static_cast<std::uint32_t>(facts.integer(0, 1));
  has_calls = facts.boolean(0, 2);
  has_irqs = facts.boolean(0, 3);
  has_hits = facts.boolean(0, 4);

  const Result disks = recording.query(R"(
      SELECT device, max(blind_because)
      FROM (FROM devices WHERE blind_because IS NOT NULL UNION ALL BY NAME
            SELECT DISTINCT device FROM block_rows)
      GROUP BY ALL ORDER BY device)");
  for (std::size_t row = 0; row < disks.rows(); ++row) {
    devices.push_back({std::string(disks.text(row, 0)), std::string(disks.text(row, 1))});
  }

  const Result lost = recording.query("SELECT ts, dur, cpu FROM trace_gaps ORDER BY ts, dur");
  for (std::size_t row = 0; row < lost.rows(); ++row) {
    gaps.add({lost.integer(row, 0), lost.integer(row, 1),
              static_cast<std::uint32_t>(lost.integer(row, 2))});
  }
  gaps.finish();
}

std::vector<Item> Layout::gaps_in(const Grid& grid) const {
  std::vector<Item> joined;
  std::unordered_map<std::uint32_t, std::size_t> latest;
  gaps.each(grid.start, grid.end(), [&](const Item& gap) {
    const auto found = latest.find(gap.value);
    if (found != latest.end() && gap.ts - joined[found->second].end() < grid.step) {
      Item& earlier = joined[found->second];
      earlier.dur = std::max(earlier.dur, gap.end() - earlier.ts);
    } else {
      latest[gap.value] = joined.size();
      joined.push_back(gap);
    }
  });
  return joined;
}

}  // namespace dwell::timeline
