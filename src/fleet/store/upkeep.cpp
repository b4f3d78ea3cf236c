#include "fleet/store/upkeep.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ids.h"
#include "fleet/store/intake.h"

namespace dwell::fleet {
namespace {

// One host that sent more than this in an hour must not stop the upkeep of all.
constexpr std::string_view kLargest = "CAST(9000000000000000000 AS BIGINT)";

// An hour's sums once more, with 0 in one of their keys. A large row keeps its key, so that a
// million of the others can be added without overflow.
void summarise(Shard& shard, std::int64_t batch, std::int64_t run, bool over_hosts) {
  const auto key = [](const char* column, bool summed) {
    return summed ? fmt::format("if(abs(weight) < {}, CAST(0 AS BIGINT), {})", 1LL << 43, column)
                  : column;
  };
  shard.query(fmt::format(R"(
      INSERT INTO {0}
      SELECT {1} AS b, {2} AS a, start, event, series, {3} AS machine, {4} AS place,
             state, for_work, bucket, sum(weight), sum(waits), max(longest)
      FROM hourly_sums WHERE batch = {1} AND attempt = {2}
      GROUP BY start, event, series, machine, place, state, for_work, bucket
      ORDER BY start, place, series)",
                          over_hosts ? "hourly_stacks" : "hourly_hosts", batch, run,
                          key("host", over_hosts), key("stack", !over_hosts)),
              {});
}

// Its rows are invisible until the mark is made. Of two runs for one batch, readers take one.
void roll_up(Shard& shard, std::int64_t batch, Nanos now) {
  const std::int64_t run = new_attempt();
  const std::string counted =
      is_counted(shard, fmt::format("batch BETWEEN {} AND {}", batch - 1, batch + 1));
  const std::string own = fmt::format("batch = {} AND {}", batch, counted);
  const auto add_up = [&](const char* table, const std::string& rows, const char* key,
                          const std::string& measures) {
    shard.query(fmt::format(R"(
        INSERT INTO hourly_{0}
        SELECT {1} AS b, {2} AS a, start - start % {3} AS hour_start, event, series, host, stack,
               state, for_work, bucket, least(greatest(sum(weight), -{4}), {4}), {5}
        FROM {6}
        GROUP BY hour_start, event, series, host, stack, state, for_work, bucket{7}
        ORDER BY hour_start, stack, series)",
                            table, batch, run, kHour, kLargest, measures, rows, key),
                {});
  };
  add_up("sums", "sums WHERE " + own, "", "sum(waits), max(longest)");
  // A host's series were watched side by side within an interval, but not across a new release. So
  // only intervals with the same series are merged, and `waits` tells those groups apart.
  add_up("watches",
         fmt::format("(SELECT * FROM watches WHERE {0}) AS own {1} (SELECT host, start, "
                     "sum(series % 1000000007) AS company FROM watches WHERE {0} "
                     "GROUP BY host, start) AS others USING (host, start)",
                     own, shard.dialect().left_join),
         ", company", fmt::format("CAST(company AS DOUBLE), greatest(max(longest), {})", kHour));
  for (const bool over_hosts : {true, false}) summarise(shard, batch, run, over_hosts);
  add_mark(shard, Mark::rolled_up, batch, run, now);
}

std::int64_t first_open_batch(const ShardState& state) {
  return (state.now - 3 * kLongestInsert) / kHour;
}

// Returns the first batch that is not rolled up.
std::int64_t roll_up_closed(Shard& shard, const ShardState& state) {
  std::vector<std::int64_t> closed;
  shard.query(fmt::format("SELECT DISTINCT batch FROM receipts WHERE batch >= {} AND batch < {} "
                          "ORDER BY batch",
                          state.first_unrolled, first_open_batch(state)),
              [&](AnswerRow& row) { closed.push_back(row.integer()); });
  for (const std::int64_t batch : closed) roll_up(shard, batch, state.now);
  return closed.empty() ? state.first_unrolled : closed.back() + 1;
}

}  // namespace

void keep_up(Shard& shard, ShardState state, const Retention& retention) {
  const auto batch_of_age = [&](Nanos age) { return std::max<Nanos>(state.now - age, 0) / kHour; };
  const auto remove = [&](std::string_view name, std::int64_t batch) {
    const TableDefinition& table = table_named(name);
    shard.remove_before(table, batch - batch % table.hours);
  };
  state.first_unrolled = roll_up_closed(shard, state);

  // Readers are told first, and the rows go an hour later, when no query can still be using them.
  const std::int64_t first_whole =
      std::min(batch_of_age(retention.intervals), state.first_unrolled);
  if (first_whole > state.first_whole)
    add_mark(shard, Mark::first_whole, first_whole, 0, state.now);
  std::int64_t unread = 0;
  shard.query(fmt::format("SELECT max(batch) FROM marks WHERE kind = {} AND made <= {}",
                          raw(Mark::first_whole), state.now - kHour),
              [&](AnswerRow& row) { unread = row.integer(); });
  remove("sums", unread);
  remove("watches", unread);

  const std::int64_t first_hourly =
      std::min(batch_of_age(retention.hours), first_open_batch(state));
  const std::int64_t first_wait = batch_of_age(retention.long_waits);
  for (const char* table :
       {"hourly_sums", "hourly_stacks", "hourly_hosts", "hourly_watches", "receipts"}) {
    remove(table, first_hourly);
  }
  remove("long_waits", first_wait);
  remove("flights", std::max(batch_of_age(retention.flights), first_wait));
  // A row may rely on a text that was written some days before it.
  const std::int64_t first_text = std::min(first_hourly, first_wait) - table_named("texts").hours;
  remove("texts", first_text);
  remove("labels", first_text);
}

}  // namespace dwell::fleet
