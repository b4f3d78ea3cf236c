#include "analysis/latency_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

#include "analysis/row_filter.h"

namespace dwell {
namespace {

enum Field : std::uint8_t { kTs, kDur, kWaits, kKey, kName, kThread, kState, kCpu, kDevice, kIdle };

class EventLoader : public ResultSink {
 public:
  explicit EventLoader(LatencyEvents& events) : events_(events) {}

  void begin(const Result& /*columns*/) override {
    events_.first_ts = std::numeric_limits<Nanos>::max();
    events_.last_ts = std::numeric_limits<Nanos>::min();
  }

  void add(const Result& rows) override {
    std::vector<LatencyEvents::Event>& block = events_.blocks.emplace_back(rows.rows());
    for (std::size_t row = 0; row < block.size(); ++row) {
      LatencyEvents::Event& event = block[row];
      event = {rows.integer(row, kTs), rows.integer(row, kDur),
               static_cast<float>(rows.real(row, kWaits)), source_of(rows, row)};
      LatencyEvents::Source& source = events_.sources[event.source];
      source.least = std::min(source.least, event.dur);
      source.most = std::max(source.most, event.dur);
      events_.first_ts = std::min(events_.first_ts, event.ts);
      events_.last_ts = std::max(events_.last_ts, event.ts);
      events_.estimated = events_.estimated || event.count != 1;
    }
  }

  void end() override {
    if (events_.sources.empty()) events_.first_ts = events_.last_ts = 0;
  }

 private:
  std::uint32_t source_of(const Result& rows, std::size_t row) {
    const auto next = static_cast<std::uint32_t>(events_.sources.size());
    const auto [entry, added] = by_key_.try_emplace(rows.integer(row, kKey), next);
    if (!added) return entry->second;
    LatencyEvents::Source source{.name = name_of(rows.text(row, kName)),
                                 .state = state_named(rows.text(row, kState)),
                                 .device = std::string(rows.text(row, kDevice)),
                                 .idle = rows.boolean(row, kIdle),
                                 .least = std::numeric_limits<Nanos>::max()};
    if (!rows.is_null(row, kThread)) {
      source.thread_id = static_cast<std::uint32_t>(rows.integer(row, kThread));
    }
    if (!rows.is_null(row, kCpu)) source.cpu = rows.integer(row, kCpu);
    events_.sources.push_back(std::move(source));
    return next;
  }

  std::uint32_t name_of(std::string_view name) {
    if (by_name_.size() >= LatencyEvents::kMostNames && !by_name_.contains(name)) name = "[others]";
    const auto [entry, added] = by_name_.emplace(name, events_.names.size());
    if (added) events_.names.emplace_back(name);
    return entry->second;
  }

  LatencyEvents& events_;
  std::unordered_map<std::int64_t, std::uint32_t> by_key_;
  std::map<std::string, std::uint32_t, std::less<>> by_name_;
};

}  // namespace

LatencyEvents load_latency_events(const Recording& recording, const LatencyOptions& options) {
  std::string rows = latency_rows(recording, options);
  if (options.kind == LatencyKind::waits) {
    rows = fmt::format(
        "(FROM {} LEFT JOIN (SELECT DISTINCT thread_id, ts, true AS idle FROM all_waits SEMI JOIN "
        "idle_waits USING (thread_id, stack_id) WHERE state = 'sleeping') USING (thread_id, ts))",
        rows);
  }
  const std::set<std::string> columns = column_names(recording, rows);
  const auto column = [&](const std::string& name, const std::string& otherwise) {
    return columns.contains(name) ? name : otherwise;
  };
  LatencyEvents events{.has_threads = columns.contains("thread_id"),
                       .has_states = columns.contains("state")};
  EventLoader loader(events);
  // DuckDB hashes a source's columns in bulk, so they are read only for its first event. Two among
  // a million sources share 63 bits once in twenty million loads.
  recording.stream(fmt::format(R"(
          SELECT ts, dur, least(count, 1e30),
                 (hash(name, thread_id, state, cpu, device, idle) >> 1)::BIGINT,
                 name, thread_id, state, cpu, device, idle
          FROM (SELECT ts, dur, {}::DOUBLE AS count, {}::VARCHAR AS name,
                       try_cast({} AS UINTEGER) AS thread_id, {}::VARCHAR AS state,
                       try_cast({} AS INTEGER) AS cpu, {}::VARCHAR AS device, {} AS idle
                FROM {})
          WHERE dur BETWEEN 0 AND {most} AND ts BETWEEN -{most} AND {most})",
                               column("count", "1"), column("name", column("state", "''")),
                               column("thread_id", "NULL"), column("state", "NULL"),
                               column("cpu", "NULL"), column("device", "NULL"),
                               column("idle", "false"), rows, fmt::arg("most", kLargestTime)),
                   loader);
  return events;
}

}  // namespace dwell
