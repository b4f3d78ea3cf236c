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
          row.hash(), small(),       row.integer(), row.hash(),    row.hash()};
}

}  // namespace

std::vector<Occurrence> occurrences_in(Cluster& store, const Scope& scope, std::size_t most) {
  const std::vector<Hash> ids = longest_ids(store, scope, most);
  if (ids.empty()) return {};
  std::map<Hash, Occurrence> by_id;
  std::vector<Hash> series;
  ask(store,
      fmt::format("SELECT id, ts, dur, series, host, stack, state, ended, timed, pid, tid, thread, "
                  "syscall, waker_kind, waker_tid, waker_thread, waker_stack "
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
  ask(store, fmt::format("SELECT DISTINCT hash FROM flights WHERE hash IN ({})", list_of(ids)),
      [&](AnswerRow& row) { by_id[row.hash()].has_flight = true; });
  std::vector<Occurrence> occurrences;
  for (const Hash id : ids) {
    Occurrence& occurrence = occurrences.emplace_back(by_id[id]);
    occurrence.labels = labels[occurrence.row.series];
  }
  return occurrences;
}

std::vector<Stalls> stalls_in(Cluster& store, const Scope& scope) {
  const std::string once = fmt::format(
      "(SELECT id, argMax(stack, dur) AS place, argMax(state, dur) AS doing, max(dur) AS length, "
      "min(host) AS machine, max(timed) AS asked FROM long_waits WHERE {} GROUP BY id) AS once",
      is_long_wait_in(scope));
  const auto key_in = [](AnswerRow& row) {
    return StackState{row.hash(), static_cast<State>(row.integer())};
  };
  std::map<StackState, Stalls> by_stack;
  ask(store,
      fmt::format(
          "SELECT place, doing, count(*), count(DISTINCT machine), sum(CAST(length AS DOUBLE)), "
          "max(length), max(asked) FROM {} GROUP BY place, doing",
          once),
      [&](AnswerRow& row) {
        const StackState key = key_in(row);
        Stalls& stalls = by_stack.try_emplace(key, Stalls{key}).first->second;
        stalls.count += row.integer();
        stalls.hosts += row.integer();
        stalls.total += row.real();
        stalls.longest = std::max(stalls.longest, row.integer());
        stalls.timed = row.integer() != 0 || stalls.timed;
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
  std::optional<std::string> bytes;
  ask(store, fmt::format("SELECT body FROM flights WHERE hash = {} LIMIT 1", raw(wait)),
      [&](AnswerRow& row) { bytes = flight_in(row.text()); });
  return bytes;
}

}  // namespace dwell::fleet
