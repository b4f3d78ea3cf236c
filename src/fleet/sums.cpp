#include "fleet/sums.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/ids.h"
#include "base/json_reader.h"

namespace dwell::fleet {
namespace {

std::string exact_sum(const Shard& shard) {
  return fmt::format(fmt::runtime(shard.dialect().exact_sum), "weight");
}

// What follows FROM to give the rows, which have `series` and `host`, the column `part`: the
// label's value.
std::string with_label(const std::string& rows, const std::string& label, const Shard& shard) {
  if (label.empty()) return rows + " AS facts";
  if (label == upload::kHostLabel)
    return fmt::format("(SELECT *, host + 0 AS part FROM {} AS facts) AS named", rows);
  return fmt::format(
      "{} AS facts {} (SELECT DISTINCT series, content AS part FROM labels WHERE name = {}) "
      "AS named USING (series)",
      rows, shard.dialect().left_join, raw(upload::hash_of(label)));
}

std::string totals_sql(const Scope& scope, const Breakdown& wanted, const Shard& shard,
                       const ShardState& state) {
  const Grain grain{.hosts = wanted.by_host || wanted.hosts || wanted.sightings ||
                             wanted.label == upload::kHostLabel,
                    .stacks = !wanted.one_stack};
  std::string columns = "state, for_work, weight";
  std::string keys = "state, for_work";
  std::string measures = exact_sum(shard);
  const auto add = [&](bool is_wanted, const char* column, const char* key, const char* measure) {
    if (!is_wanted) return;
    columns += column;
    keys += key;
    measures += measure;
  };
  add(grain.stacks, ", stack", ", stack", "");
  add(grain.hosts, ", host", "", "");
  add(!wanted.label.empty(), ", series", ", part", "");
  add(wanted.by_host, "", ", host", "");
  add(wanted.by_bucket, ", bucket, waits, longest", ", bucket", ", sum(waits), max(longest)");
  add(wanted.hosts, "", "", ", count(DISTINCT host)");
  add(wanted.sightings, ", start", "", ", min(start), count(*)");
  const std::string rows = rows_in(scope, "sums", columns, shard, state, grain);
  return fmt::format("SELECT {0}, {1} FROM {2} GROUP BY {0}{3}", keys, measures,
                     with_label(rows, wanted.label, shard),
                     wanted.heaviest > 0
                         ? fmt::format(" ORDER BY sum(weight) DESC LIMIT {}", wanted.heaviest)
                         : "");
}

Total total_in(AnswerRow& row, const Breakdown& wanted) {
  Total total{{Hash{}, static_cast<State>(row.integer()), row.integer() != 0}};
  if (!wanted.one_stack) total.key.stack = row.hash();
  if (!wanted.label.empty()) total.group = row.hash();
  if (wanted.by_host) total.host = row.hash();
  if (wanted.by_bucket) total.bucket = static_cast<int>(row.integer());
  total.weight = row.weight();
  if (wanted.by_bucket) {
    total.waits = row.real();
    total.longest = row.integer();
  }
  if (wanted.hosts) total.hosts = row.integer();
  if (wanted.sightings) {
    total.first_seen = row.integer();
    total.rows = row.integer();
  }
  return total;
}

}  // namespace

std::vector<Total> totals_of(Cluster& store, const Scope& scope, const Breakdown& breakdown) {
  std::vector<Total> parts;
  store.query([&](const Shard& shard,
                  const ShardState& state) { return totals_sql(scope, breakdown, shard, state); },
              [&](AnswerRow& row) { parts.push_back(total_in(row, breakdown)); });
  const auto identity = [](const Total& total) {
    return std::tie(total.key, total.group, total.host, total.bucket);
  };
  std::sort(parts.begin(), parts.end(),
            [&](const Total& a, const Total& b) { return identity(a) < identity(b); });
  std::vector<Total> totals;
  for (const Total& part : parts) {
    if (totals.empty() || identity(totals.back()) != identity(part)) {
      totals.push_back(part);
      continue;
    }
    Total& total = totals.back();
    total.weight += part.weight;
    total.waits += part.waits;
    total.longest = std::max(total.longest, part.longest);
    total.hosts += part.hosts;
    total.first_seen = std::min(total.first_seen, part.first_seen);
    total.rows += part.rows;
  }
  return totals;
}

std::vector<Hash> stacks_of(const std::vector<Total>& totals) {
  std::vector<Hash> stacks;
  stacks.reserve(totals.size());
  for (const Total& total : totals) stacks.push_back(total.key.stack);
  return stacks;
}

std::vector<Watched> watched_in(Cluster& store, const Scope& scope, const std::string& label) {
  const auto statement = [&](const Shard& shard, const ShardState& state) {
    const std::string part = label.empty() ? "" : ", part";
    const std::string rows = rows_in(
        scope, "watches", "start, series, host, stack, weight, waits, longest", shard, state);
    return fmt::format(R"(
        SELECT host{0}, sum(CAST(most AS DOUBLE)), min(start), max(start + span)
        FROM (SELECT host{0}, start, max(seen) AS most, max(length) AS span
              FROM (SELECT host{0}, start, waits, series, sum(weight) AS seen, max(longest) AS length
                    FROM {1} WHERE stack = 0 GROUP BY host{0}, start, waits, series) AS each_series
              GROUP BY host{0}, start, waits) AS each_interval
        GROUP BY host{0})",
                       part, with_label(rows, label, shard));
  };
  std::vector<Watched> all;
  store.query(statement, [&](AnswerRow& row) {
    all.push_back({row.hash(), label.empty() ? Hash{} : row.hash(), row.real(), row.integer(),
                   row.integer()});
  });
  std::ranges::sort(all, {}, [](const Watched& one) { return std::pair(one.group, one.host); });
  return all;
}

double observed_by(const std::vector<Watched>& watched) {
  double observed = 0;
  for (const Watched& host : watched) observed += host.observed;
  return observed;
}

Inventory inventory_of(Cluster& store, Scope scope) {
  scope.event.reset();
  std::map<Hash, std::int64_t> hosts;
  std::map<Hash, Weight> losses;
  std::vector<Hash> hashes;
  store.query(
      [&](const Shard& shard, const ShardState& state) {
        return fmt::format(
            "SELECT event, stack, {}, count(DISTINCT host) FROM {} AS facts GROUP BY event, stack",
            exact_sum(shard),
            rows_in(scope, "watches", "event, stack, weight, host", shard, state));
      },
      [&](AnswerRow& row) {
        const Hash event = row.hash();
        const Hash cause = row.hash();
        const Weight weight = row.weight();
        if (cause == Hash{}) hosts[event] += row.integer();
        if (cause != Hash{}) losses[cause] += weight;
        hashes.push_back(cause == Hash{} ? event : cause);
      });
  std::map<Hash, std::string> texts = texts_of(store, hashes);
  Inventory inventory;
  for (const auto& [cause, count] : losses) inventory.losses[texts[cause]] += count;
  for (const auto& entry : hosts) {
    const std::optional<Json> json = Json::parse(texts[entry.first]);
    const std::vector<std::string> parts = json ? json->texts() : std::vector<std::string>();
    if (parts.size() == 2) inventory.events.push_back({entry.first, parts[0], parts[1]});
  }
  std::ranges::sort(inventory.events, {}, [&](const FleetEvent& event) {
    return std::tuple(event.name != "wall", -hosts[event.hash], event.unit != "nanoseconds",
                      event.name, event.unit);
  });
  std::set<std::string> names;
  for (FleetEvent& event : inventory.events) {
    if (!names.insert(event.name).second) event.name += "/" + event.unit;
  }
  return inventory;
}

std::vector<LabelValues> labels_in(Cluster& store, const Scope& scope, std::size_t most) {
  std::map<Hash, std::set<Hash>> found;
  std::vector<Hash> hashes;
  store.query(
      [&](const Shard& shard, const ShardState& state) {
        return fmt::format(
            "SELECT DISTINCT name, content FROM labels WHERE series IN (SELECT series FROM {} AS "
            "facts)",
            rows_in(scope, "watches", "series", shard, state));
      },
      [&](AnswerRow& row) {
        const Hash key = row.hash();
        found[key].insert(row.hash());
      });
  const Hash host_key = upload::hash_of(std::string(upload::kHostLabel));
  for (const Watched& host : watched_in(store, scope)) found[host_key].insert(host.host);
  for (const auto& [key, values] : found) {
    hashes.push_back(key);
    std::copy_n(values.begin(), std::min(values.size(), most), std::back_inserter(hashes));
  }
  std::map<Hash, std::string> texts = texts_of(store, hashes);
  texts[host_key] = upload::kHostLabel;
  std::vector<LabelValues> labels;
  for (const auto& [key, values] : found) {
    LabelValues& label = labels.emplace_back(LabelValues{texts[key], values.size()});
    for (auto value = values.begin(); value != values.end() && label.values.size() < most;
         ++value) {
      label.values.push_back(texts[*value]);
    }
    std::ranges::sort(label.values);
  }
  std::ranges::sort(labels, {}, &LabelValues::key);
  return labels;
}

std::map<Hash, std::string> texts_of(Cluster& store, std::vector<Hash> hashes) {
  constexpr std::size_t kAtOnce = 20'000;
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  std::map<Hash, std::string> texts;
  for (std::span<const Hash> rest(hashes); !rest.empty();) {
    const std::span<const Hash> some = rest.first(std::min(rest.size(), kAtOnce));
    rest = rest.subspan(some.size());
    store.query(
        [&](const Shard& /*shard*/, const ShardState& /*state*/) {
          return fmt::format("SELECT hash, min(body) FROM texts WHERE hash IN ({}) GROUP BY hash",
                             list_of(some));
        },
        [&](AnswerRow& row) {
          const Hash hash = row.hash();
          texts[hash] = row.text();
        });
  }
  return texts;
}

}  // namespace dwell::fleet
