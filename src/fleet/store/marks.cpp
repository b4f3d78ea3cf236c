#include "fleet/store/marks.h"

#include <fmt/core.h>

#include <atomic>
#include <random>
#include <utility>

#include "base/ids.h"

namespace dwell::fleet {

ShardState read_state(Shard& shard, std::size_t index, std::size_t count) {
  ShardState state;
  bool placed = false;
  const auto take = [&](AnswerRow& row) {
    const auto kind = static_cast<Mark>(row.integer());
    const std::int64_t batch = row.integer();
    const std::int64_t attempt = row.integer();
    state.now = row.integer();
    if (kind == Mark::rolled_up) state.first_unrolled = batch + 1;
    if (kind == Mark::first_whole) state.first_whole = batch;
    if (kind == Mark::version && batch > kSchemaVersion) {
      throw Error(fmt::format("{} has schema version {}, and this dwell knows up to version {}",
                              shard.name(), batch, kSchemaVersion),
                  "upgrade this server");
    }
    if (kind != Mark::place) return;
    placed = true;
    if (std::cmp_equal(batch, index) && std::cmp_equal(attempt, count)) return;
    throw Error(fmt::format("{} is shard {} of {}, and was given as {} of {}", shard.name(),
                            batch + 1, attempt, index + 1, count),
                "give every server all the shards, in the same order");
  };
  shard.query(fmt::format("SELECT kind, max(batch), max(attempt), max({}) FROM marks GROUP BY kind",
                          shard.dialect().now),
              take);
  if (placed) return state;
  add_mark(shard, Mark::version, kSchemaVersion, 0, 0);
  add_mark(shard, Mark::place, static_cast<std::int64_t>(index), static_cast<std::int64_t>(count),
           0);
  return read_state(shard, index, count);
}

void add_mark(Shard& shard, Mark kind, std::int64_t batch, std::int64_t attempt, Nanos now) {
  shard.query(
      fmt::format("INSERT INTO marks VALUES ({}, {}, {}, {})", batch, attempt, raw(kind), now), {});
}

std::string_view is_valid_receipt(const Shard& shard) {
  return shard.dialect().transactional ? "1 = 1" : "arrived <= deadline";
}

std::string is_counted(const Shard& shard, const std::string& receipts) {
  if (shard.dialect().transactional) return "1 = 1";
  return fmt::format(
      "attempt IN (SELECT min(attempt) FROM receipts WHERE {} AND {} GROUP BY id_high, id_low)",
      is_valid_receipt(shard), receipts);
}

// Each process counts on from a random start, so its numbers never meet another's.
std::int64_t new_attempt() {
  static std::atomic<std::int64_t> next = [] {
    std::random_device device;
    return std::uniform_int_distribution<std::int64_t>(1, INT64_MAX / 2)(device);
  }();
  return next++;
}

}  // namespace dwell::fleet
