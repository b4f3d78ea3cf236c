#include "analysis/device_io.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/needs.h"
#include "base/error.h"
#include "base/text.h"

namespace dwell {
namespace {

std::string joined(const std::vector<std::string_view>& words) {
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : ", ").append(word);
  return text;
}

bool has(const std::vector<std::string_view>& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// The result owns the names.
Result fields_of(const Recording& recording, const std::string& tracepoint) {
  need_tracepoint(recording, "io", tracepoint);
  return recording.query(
      "SELECT json_keys(fields) FROM events WHERE subsystem || ':' || name = $1 LIMIT 1",
      {tracepoint});
}

void check_key(const std::string& tracepoint, const std::vector<std::string_view>& fields,
               const std::string& key) {
  for (const std::string_view field : split(key, ',')) {
    if (has(fields, field) || field == "tid" || field == "cpu") continue;
    throw Error(fmt::format("--key: {} has no field '{}'", tracepoint, field),
                "tid, cpu or one of its fields: " + printable(joined(fields)) +
                    "\n--key START_FIELD=END_FIELD, if the two tracepoints name it differently");
  }
}

Unmatched use_pair(const Recording& recording, const TracepointPair& pair) {
  const Result start = fields_of(recording, pair.start);
  const Result end = fields_of(recording, pair.end);
  check_key(pair.start, start.texts(0, 0), pair.start_key);
  check_key(pair.end, end.texts(0, 0), pair.end_key);
  if (!pair.bytes_field.empty() && !has(start.texts(0, 0), pair.bytes_field) &&
      !has(end.texts(0, 0), pair.bytes_field)) {
    throw Error(fmt::format("--bytes: neither tracepoint has a field '{}'", pair.bytes_field),
                printable("one of " + joined(start.texts(0, 0)) + ", " + joined(end.texts(0, 0))));
  }
  recording.query(
      "CREATE TABLE io_pairs AS FROM event_pairs($1::VARCHAR, $2::VARCHAR, string_split($3, ','), "
      "string_split($4, ','), bytes_field := $5::VARCHAR)",
      {pair.start, pair.end, pair.start_key, pair.end_key, pair.bytes_field});
  // A size that is a call's result is negative on failure.
  recording.query(
      "CREATE TABLE paired_requests AS SELECT ts, end_ts - ts AS dur, NULL::BIGINT AS queue_ns, "
      "$1::VARCHAR AS device, 'pair' AS op, greatest(bytes, 0) AS bytes, thread_id "
      "FROM io_pairs WHERE end_ts >= ts",
      {pair.start});
  const Result left = recording.query(R"(
      SELECT count(ts), count(end_ts)
      FROM (FROM io_pairs WHERE ts IS NULL OR end_ts IS NULL) hit
      SEMI JOIN time_windows w ON coalesce(hit.ts, end_ts) BETWEEN w.ts AND w.ts + w.dur)");
  return {left.integer(0, 0), left.integer(0, 1)};
}

// A device of the device mapper is called "dm-0 (vg-root)", and goes by either name.
bool goes_by(std::string_view device, std::string_view asked) {
  if (device == asked) return true;
  if (asked.starts_with("/dev/")) asked.remove_prefix(asked.rfind('/') + 1);
  return device == asked || device.starts_with(fmt::format("{} (", asked)) ||
         device.ends_with(fmt::format("({})", asked));
}

std::string observed_device(const Recording& recording, const std::vector<BlindDevice>& blind,
                            const std::string& asked) {
  const Result rows = recording.query("SELECT DISTINCT device FROM block_rows ORDER BY 1");
  std::vector<std::string_view> observed;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (goes_by(observed.emplace_back(rows.text(row, 0)), asked))
      return std::string(observed.back());
  }
  const std::string remedy =
      observed.empty() ? "" : "--device with one of " + printable(joined(observed)) + "\n";
  for (const BlindDevice& device : blind) {
    if (!goes_by(device.name, asked)) continue;
    throw Error(fmt::format("{} cannot be observed: {}", device.name, device.because),
                remedy + "dwell syscalls, for the calls that waited for it");
  }
  throw Error(fmt::format("{} has no request on a device called '{}'", recording.path(), asked),
              remedy + "dwell io, without --device");
}

void select_requests(const Recording& recording, const Selection& selection,
                     const std::string& source, const std::optional<std::string>& device) {
  const bool by_thread = !selection.pids.empty() || !selection.tids.empty() || selection.thread;
  // The instant that is added keeps a request that took no time.
  fix_view(recording, "io_requests",
           fmt::format(R"(
      WITH windows AS (SELECT {{'first': ts, 'last': ts + dur}} AS period_id, ts, dur FROM time_windows),
      chosen AS (SELECT * REPLACE (greatest(dur, 1) AS dur), dur AS took FROM {} WHERE $1 IN ('', device) {})
      SELECT greatest(ts, period_id.first) AS ts, least(ns, took) AS dur,
             if(request.ts + took <= period_id.last, took, NULL) AS latency_ns,
             queue_ns, device, op, thread_id,
             if(latency_ns IS NULL OR op = 'discard', 0, bytes) AS bytes
      FROM rows_during(chosen, windows) request)",
                       source, by_thread ? "AND thread_id IN (SELECT thread_id FROM threads)" : ""),
           {device.value_or("")});
}

std::vector<RequestLatencies> latencies_of(const Recording& recording, const std::string& device) {
  const Result rows = recording.query(R"(
      SELECT op, count(*), sum(bytes), quantile_disc(latency_ns, [0.5, 0.9, 0.99]), max(latency_ns),
             quantile_disc(queue_ns, 0.99)
      FROM io_requests WHERE device = $1 AND latency_ns IS NOT NULL GROUP BY op ORDER BY 2 DESC, 1)",
                                      {device});
  std::vector<RequestLatencies> all;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const std::vector<std::int64_t> p = rows.integers(row, 3);
    all.push_back({std::string(rows.text(row, 0)), rows.integer(row, 1), rows.integer(row, 2),
                   p.at(0), p.at(1), p.at(2), rows.integer(row, 4),
                   rows.is_null(row, 5) ? std::nullopt : std::optional(rows.integer(row, 5))});
  }
  return all;
}

std::vector<DeviceIo> read_devices(const Recording& recording) {
  const Result rows = recording.query(R"(
      SELECT device, requests, bytes, busy_ns, mean_depth, max_depth, usual_gap_ns,
             (SELECT count(latency_ns) FROM io_requests r WHERE r.device = d.device AND thread_id IS NULL)
      FROM io_devices d ORDER BY busy_ns DESC, device)");
  std::vector<DeviceIo> devices;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const std::string name(rows.text(row, 0));
    devices.push_back(
        {name, rows.integer(row, 1), rows.integer(row, 2), rows.integer(row, 3), rows.real(row, 4),
         rows.integer(row, 5), rows.integer(row, 6), rows.integer(row, 7),
         latencies_of(recording, name),
         read_periods(recording,
                      "SELECT ts, dur FROM io_gaps WHERE device = $1 ORDER BY dur DESC, ts",
                      {name})});
  }
  return devices;
}

void explain_gaps(const Recording& recording, const std::vector<State>& states,
                  std::vector<DeviceIo>& devices) {
  // The work grows with gaps times threads.
  const std::int64_t threads = recording.query("SELECT count(*) FROM threads").integer(0, 0);
  fix_view(recording, "io_gaps", "FROM io_gaps ORDER BY dur DESC, ts LIMIT $1",
           {std::clamp<std::int64_t>(10'000 / (threads + 1), 100, kMostExamined)});
  const Result rows = recording.query(R"(
      SELECT device, ts, thread_id, state, syscall, path_id, ns
      FROM io_gaps LEFT JOIN io_gap_activity USING (device, ts))");
  const Profile profile(recording, Detail::function, false);
  std::map<std::pair<std::string, Nanos>, ActivityTally> by_gap;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    ActivityTally& tally = by_gap[{std::string(rows.text(row, 0)), rows.integer(row, 1)}];
    const std::optional<State> state = state_named(rows.text(row, 3));
    if (state && (states.empty() || std::count(states.begin(), states.end(), state) > 0)) {
      tally.add(profile, rows, row, 2);
    }
  }
  for (DeviceIo& device : devices) {
    std::map<std::string, std::pair<std::size_t, ActivityTally>> alike;
    for (const Period& gap : device.gaps) {
      const auto found = by_gap.find({device.name, gap.ts});
      if (found == by_gap.end()) break;
      const std::vector<Activity> doing = found->second.heaviest_first(profile);
      const auto [group, is_new] = alike.try_emplace(doing.empty() ? "" : signature_of(doing[0]),
                                                     device.groups.size(), ActivityTally());
      if (is_new) device.groups.emplace_back();
      device.groups[group->second.first].gaps.push_back(gap);
      group->second.second.add(found->second);
    }
    for (const auto& [signature, group] : alike) {
      device.groups[group.first].writers = group.second.heaviest_first(profile);
    }
  }
}

}  // namespace

Period IoSummary::extent() const {
  return {windows.front().ts, windows.back().ts + windows.back().dur - windows.front().ts};
}

IoSummary summarise_io(const Recording& recording, const Selection& selection,
                       const IoRequest& request) {
  if (!request.pair) need_trace(recording, "io", "block requests", {TraceEvents::block});
  IoSummary summary{.windows = select_windows(recording, selection)};
  std::optional<std::string> device;
  if (request.pair) {
    summary.unmatched = use_pair(recording, *request.pair);
  } else {
    const Result blind = recording.query(
        "SELECT DISTINCT device, blind_because FROM devices WHERE blind_because <> '' ORDER BY 1");
    for (std::size_t row = 0; row < blind.rows(); ++row) {
      summary.blind.push_back({std::string(blind.text(row, 0)), std::string(blind.text(row, 1))});
    }
    if (request.device) device = observed_device(recording, summary.blind, *request.device);
  }
  select_requests(recording, selection, request.pair ? "paired_requests" : "block_rows", device);
  fix_view(recording, "io_depth", "FROM io_depth");
  fix_view(recording, "io_devices", "FROM io_devices");
  fix_view(recording, "io_gaps",
           "SELECT * REPLACE (true AS irregular) FROM io_gaps WHERE " +
               (selection.min_wait ? fmt::format("dur >= {}", *selection.min_wait) : "irregular"));
  summary.devices = read_devices(recording);
  const auto has_gaps = [](const DeviceIo& one) { return !one.gaps.empty(); };
  if (std::any_of(summary.devices.begin(), summary.devices.end(), has_gaps)) {
    explain_gaps(recording, selection.states, summary.devices);
  }
  return summary;
}

std::vector<double> throughput_of(const Recording& recording, const IoSummary& summary,
                                  const DeviceIo& device, int steps) {
  const Period extent = summary.extent();
  const double step = static_cast<double>(extent.dur) / steps;
  const Result rows =
      recording.query(fmt::format(R"(
      WITH steps AS (SELECT i AS period_id, {0} + i * {1} // {2} AS ts,
                            {0} + (i + 1) * {1} // {2} - ts AS dur FROM range({2}) t(i)),
      done AS (SELECT ts, greatest(dur, 1) AS dur, bytes FROM io_requests
               WHERE device = $1 AND latency_ns IS NOT NULL)
      SELECT period_id, sum({3} * (ns / dur)) FROM rows_during(done, steps) GROUP BY ALL)",
                                  extent.ts, extent.dur, steps, device.bytes > 0 ? "bytes" : "1"),
                      {device.name});
  std::vector<double> rates(steps);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    rates.at(rows.integer(row, 0)) = rows.real(row, 1) * kSecond / step;
  }
  return rates;
}

}  // namespace dwell
