#include "analysis/why/slowest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace dwell::why {
namespace {

constexpr std::string_view kExample =
    "--intervals 'SELECT thread_id, ts, dur FROM waits WHERE syscall = $$fsync$$'";

void gather(const Recording& recording, const Selection& selection,
            const std::optional<std::string>& query) {
  const std::string selected = fmt::format(
      "thread_id IN (SELECT thread_id FROM threads) AND dur > 0 AND ts >= {} AND ts + dur <= {}",
      selection.from.value_or(0), selection.to.value_or(std::numeric_limits<Nanos>::max()));
  if (!query) {
    recording.query("CREATE TABLE compared AS FROM busy_periods WHERE " + selected);
    return;
  }
  try {
    recording.query(
        "CREATE TABLE compared AS FROM (SELECT thread_id::UINTEGER AS thread_id, ts::BIGINT AS ts, "
        "dur::BIGINT AS dur FROM query($1)) WHERE " +
            selected,
        {*query});
  } catch (const Error& error) {
    throw Error(
        "--intervals: " + std::string(split(error.what(), '\n')[0]),
        "one SELECT with the columns thread_id, ts and dur, such as\n" + std::string(kExample));
  }
}

// A server's periods and a housekeeper's have no median in common. Returns a condition.
std::string choose_pool(const Recording& recording) {
  recording.query(R"(
      CREATE TABLE compared_threads AS
      SELECT unnest(members) AS thread_id FROM (
        SELECT list(thread_id) AS members
        FROM (SELECT thread_id, stack_id, for_work, count(*) AS times, sum(dur) AS ns
              FROM compared GROUP BY ALL)
        JOIN threads USING (thread_id)
        GROUP BY rtrim(name, '0123456789'), stack_id, for_work
        ORDER BY sum(times) >= 10 DESC, for_work DESC, sum(ns) DESC, min(thread_id) LIMIT 1))");
  return "thread_id IN (FROM compared_threads)";
}

std::vector<Window> windows_of(const Recording& recording, const std::string& rest) {
  const Result rows = recording.query("SELECT thread_id, ts, ts + dur " + rest);
  std::vector<Window> windows;
  windows.reserve(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    windows.push_back(
        {static_cast<ThreadId>(rows.integer(row, 0)), rows.integer(row, 1), rows.integer(row, 2)});
  }
  return windows;
}

[[noreturn]] void refuse(const Recording& recording, bool given) {
  if (given) {
    throw Error(
        "--slowest needs two intervals or more, and --intervals gives fewer in the "
        "selected threads and time",
        "rows whose ts counts nanoseconds from the start of the recording, and whose "
        "thread_id is that of the table threads, not a tid");
  }
  throw Error("--slowest found no thread in " + recording.path() +
                  " that goes back and forth between working and waiting for work",
              "say what a request is, as with " + std::string(kExample));
}

}  // namespace

Intervals find_intervals(const Recording& recording, const Selection& selection,
                         const std::optional<std::string>& query) {
  constexpr std::int64_t kFewestSlow = 5;
  constexpr std::int64_t kMostSlow = 100;
  constexpr std::int64_t kMostUsual = 1000;
  gather(recording, selection, query);
  const bool chosen = query || !selection.tids.empty() || selection.thread;
  const std::string rows = "FROM compared WHERE " + (chosen ? "true" : choose_pool(recording));
  const Result whole = recording.query(
      "SELECT count(*), quantile_disc(dur, [0.4, 0.5, 0.6, 0.99]), list(DISTINCT thread_id) " +
      rows);
  Intervals intervals{.count = whole.integer(0, 0)};
  if (intervals.count < 2) refuse(recording, query.has_value());
  const std::vector<std::int64_t> quantiles = whole.integers(0, 1);
  intervals.median = quantiles.at(1);
  intervals.p99 = quantiles.at(3);
  for (const std::int64_t id : whole.integers(0, 2)) {
    intervals.threads.push_back(static_cast<ThreadId>(id));
  }
  std::sort(intervals.threads.begin(), intervals.threads.end());

  // Ordinary intervals among the slow ones would only water the difference down.
  intervals.slowest =
      windows_of(recording, fmt::format("{} ORDER BY dur DESC, ts, thread_id LIMIT {}", rows,
                                        std::clamp(intervals.count / 100, kFewestSlow, kMostSlow)));
  const auto length = [](const Window& window) { return window.to - window.from; };
  const Nanos longest = length(intervals.slowest[0]);
  const auto median = static_cast<double>(intervals.median);
  const double midway = std::sqrt(median * static_cast<double>(longest));
  const Nanos least = std::min<Nanos>(std::llround(std::max(2 * median, midway)), longest);
  std::erase_if(intervals.slowest, [&](const Window& window) { return length(window) < least; });
  const Nanos most = std::clamp(least - 1, intervals.median, quantiles.at(2));
  intervals.usual = windows_of(
      recording,
      fmt::format("FROM ({} AND dur BETWEEN {} AND {} ORDER BY hash(ts), thread_id LIMIT {}) "
                  "ORDER BY ts",
                  rows, quantiles.at(0), most, kMostUsual));
  if (query) return intervals;

  const Result idle = recording.query(fmt::format(
      "SELECT min(path_id), any_value(share) > 0.05 FROM all_paths JOIN (SELECT mode(stack_id) AS "
      "stack_id, avg(sampled::INTEGER) AS share {}) USING (stack_id)",
      rows));
  intervals.idle_path = static_cast<std::uint32_t>(idle.integer(0, 0));
  intervals.may_be_joined = idle.boolean(0, 1);
  return intervals;
}

}  // namespace dwell::why
