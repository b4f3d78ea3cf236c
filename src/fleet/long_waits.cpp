#include "fleet/long_waits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/ids.h"

namespace dwell::fleet {
namespace {

void ask(Cluster& store, const std::string& sql, const std::function<void(AnswerRow&)>& visit) {
  store.query([&](const Shard& /*shard*/, const ShardState& /*state*/) { return sql; }, visit);
}

std::vector<Hash> longest_ids(Cluster& store, const Scope& scope, std::size_t most) {
  std::vector<std::pair<Nanos, Hash>> found;
  ask(store,
      fmt::format("SELECT max(dur) AS length, id FROM long_waits WHERE {} GROUP BY id "
                  "ORDER BY length DESC, id DESC LIMIT {}",
                  is_long_wait_in(scope), most),
      [&](AnswerRow& row) {
        found.push_back({row.integer(), row.hash()});
      });
  std::ranges::sort(found, std::greater<>());
  std::vector<Hash> ids;
  for (std::size_t i = 0; i < std::min(found.size(), most); ++i) ids.push_back(found[i].second);
  return ids;
}

LongWaitRow wait_in(AnswerRow& row) {
  const auto small = [&] { return static_cast<std::int8_t>(row.integer()); };
  return {row.hash(), row.integer(), row.integer(), row.hash(),    row.hash(),    row.hash(),
          small(),    small(),       small(),       row.integer(), row.integer(), row.hash(),
          row.hash(), small(),       row.integer(), row.hash(),    row.hash(),    small()};
}

// Without their bodies. Those that the waits triggered, and those of their hosts and time.
std::vector<FlightRow> flights_near(Cluster& store, const std::vector<LongWaitRow>& waits) {
  std::vector<Hash> ids, hosts;
  Nanos from = INT64_MAX, to = 0;
  for (const LongWaitRow& wait : waits) {
    ids.push_back(wait.id);
    hosts.push_back(wait.host);
    from = std::min(from, wait.ts);
    to = std::max(to, wait.ts + wait.dur);
  }
  std::vector<FlightRow> flights;
  ask(store,
      fmt::format("SELECT DISTINCT hash, host, ts, dur FROM flights WHERE hash IN ({}) "
                  "OR (host IN ({}) AND ts < {} AND ts + dur > {}) ORDER BY ts, hash",
                  list_of(ids), list_of(hosts), to, from),
      [&](AnswerRow& row) {
        flights.push_back({row.hash(), row.hash(), row.integer(), row.integer()});
      });
  return flights;
}

std::optional<Hash> best_flight(const std::vector<FlightRow>& flights, const LongWaitRow& wait) {
  std::optional<Hash> best;
  Nanos most = 0;
  for (const FlightRow& flight : flights) {
    if (flight.hash == wait.id) return flight.hash;
    const Nanos overlap =
        std::min(flight.ts + flight.dur, wait.ts + wait.dur) - std::max(flight.ts, wait.ts);
    if (flight.host != wait.host || overlap <= most) continue;
    best = flight.hash;
    most = overlap;
  }
  return best;
}

}  // namespace

std::vector<Occurrence> occurrences_in(Cluster& store, const Scope& scope, std::size_t most) {
  const std::vector<Hash> ids = longest_ids(store, scope, most);
  if (ids.empty()) return {};
  std::map<Hash, Occurrence> by_id;
  std::vector<Hash> series;
  ask(store,
      fmt::format("SELECT id, ts, dur, series, host, stack, state, ended, timed, pid, tid, thread, "
                  "syscall, waker_kind, waker_tid, waker_thread, waker_stack, maybe_idle "
                  "FROM long_waits WHERE {} AND id IN ({})",
                  is_long_wait_in(scope), list_of(ids)),
      [&](AnswerRow& row) {
        const LongWaitRow report = wait_in(row);
        LongWaitRow& best = by_id[report.id].row;
        if (std::tie(report.ended, report.dur) >= std::tie(best.ended, best.dur)) best = report;
        series.push_back(report.series);
      });
  if (series.empty()) return {};
  std::map<Hash, std::map<Hash, Hash>> labels;
  ask(store,
      fmt::format("SELECT DISTINCT series, name, content FROM labels WHERE series IN ({})",
                  list_of(series)),
      [&](AnswerRow& row) {
        std::map<Hash, Hash>& own = labels[row.hash()];
        own.insert({row.hash(), row.hash()});
      });
  std::vector<LongWaitRow> waits;
  waits.reserve(by_id.size());
  for (const auto& entry : by_id) waits.push_back(entry.second.row);
  const std::vector<FlightRow> flights = flights_near(store, waits);
  std::vector<Occurrence> occurrences;
  for (const Hash id : ids) {
    Occurrence& occurrence = occurrences.emplace_back(by_id[id]);
    occurrence.labels = labels[occurrence.row.series];
    occurrence.has_flight = best_flight(flights, occurrence.row).has_value();
  }
  return occurrences;
}

std::vector<Stalls> stalls_in(Cluster& store, const Scope& scope) {
  const std::string once = fmt::format(
      "(SELECT id, argMax(stack, dur) AS place, argMax(state, dur) AS doing, max(dur) AS length, "
      "min(host) AS machine, max(timed) AS asked, min(maybe_idle) AS lull FROM long_waits WHERE {} "
      "GROUP BY id) AS once",
      is_long_wait_in(scope));
  const auto key_in = [](AnswerRow& row) {
    return StackState{row.hash(), static_cast<State>(row.integer())};
  };
  std::map<StackState, Stalls> by_stack;
  ask(store,
      fmt::format(
          "SELECT place, doing, count(*), count(DISTINCT machine), sum(CAST(length AS DOUBLE)), "
          "max(length), max(asked), min(lull) FROM {} GROUP BY place, doing",
          once),
      [&](AnswerRow& row) {
        const StackState key = key_in(row);
        Stalls& stalls = by_stack.try_emplace(key, Stalls{key}).first->second;
        stalls.count += row.integer();
        stalls.hosts += row.integer();
        stalls.total += row.real();
        stalls.longest = std::max(stalls.longest, row.integer());
        stalls.timed = row.integer() != 0 || stalls.timed;
        stalls.maybe_idle = row.integer() != 0 || stalls.maybe_idle;
      });
  ask(store,
      fmt::format("SELECT place, doing, floor(2 * log2(length + 1)) AS step, count(*) FROM {} "
                  "GROUP BY place, doing, step",
                  once),
      [&](AnswerRow& row) {
        const auto found = by_stack.find(key_in(row));
        if (found == by_stack.end()) return;
        Stalls& stalls = found->second;
        const double least = std::floor(2 * std::log2(static_cast<double>(stalls.longest) / 4 + 1));
        if (row.real() >= least) stalls.like_longest += row.integer();
      });
  std::vector<Stalls> all;
  all.reserve(by_stack.size());
  for (const auto& entry : by_stack) all.push_back(entry.second);
  return all;
}

std::optional<std::string> flight_of(Cluster& store, Hash wait) {
  // The flight may have come before its wait, which then is known only by its id.
  LongWaitRow longest{wait};
  ask(store,
      fmt::format("SELECT id, ts, dur, series, host FROM long_waits WHERE id = {}", raw(wait)),
      [&](AnswerRow& row) {
        const LongWaitRow report{row.hash(), row.integer(), row.integer(), row.hash(), row.hash()};
        if (report.dur >= longest.dur) longest = report;
      });
  const std::optional<Hash> flight = best_flight(flights_near(store, {longest}), longest);
  if (!flight) return std::nullopt;
  std::optional<std::string> bytes;
  ask(store, fmt::format("SELECT body FROM flights WHERE hash = {} LIMIT 1", raw(*flight)),
      [&](AnswerRow& row) { bytes = flight_in(row.text()); });
  return bytes;
}

}  // namespace dwell::fleet
