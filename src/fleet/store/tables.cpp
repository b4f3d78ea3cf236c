#include "fleet/store/tables.h"

#include <algorithm>
#include <array>

namespace dwell::fleet {
namespace {

constexpr std::int64_t kHoursInDay = 24;
constexpr std::int64_t kWeek = 7 * kHoursInDay;

constexpr std::string_view kSums =
    "start BIGINT, event BIGINT, series BIGINT, host BIGINT, stack BIGINT, state TINYINT, "
    "for_work TINYINT, bucket TINYINT, weight BIGINT, waits DOUBLE, longest BIGINT";
constexpr std::string_view kTexts = "hash BIGINT, body VARCHAR";

// `marks` is last, so a shard that has it has all.
constexpr std::array kTables{
    TableDefinition{"texts", kTexts, "hash", kWeek},
    TableDefinition{"labels", "name BIGINT, content BIGINT, series BIGINT", "name, content", kWeek},
    TableDefinition{"sums", kSums, "start", 1},
    TableDefinition{"watches", kSums, "start", 1},
    TableDefinition{"hourly_sums", kSums, "start, stack", kHoursInDay},
    TableDefinition{"hourly_stacks", kSums, "start, stack", kHoursInDay},
    TableDefinition{"hourly_hosts", kSums, "start, series", kHoursInDay},
    TableDefinition{"hourly_watches", kSums, "start, stack", kHoursInDay},
    TableDefinition{"long_waits",
                    "id BIGINT, ts BIGINT, dur BIGINT, series BIGINT, host BIGINT, stack BIGINT, "
                    "state TINYINT, ended TINYINT, timed TINYINT, pid BIGINT, tid BIGINT, "
                    "thread BIGINT, syscall BIGINT, waker_kind TINYINT, waker_tid BIGINT, "
                    "waker_thread BIGINT, waker_stack BIGINT, maybe_idle TINYINT",
                    "stack, ts", kHoursInDay},
    TableDefinition{"flights", "hash BIGINT, host BIGINT, ts BIGINT, dur BIGINT, body VARCHAR",
                    "hash", kHoursInDay},
    TableDefinition{"receipts",
                    "sent BIGINT, id_high BIGINT, id_low BIGINT, start BIGINT, deadline BIGINT",
                    "sent", kHoursInDay, true},
    TableDefinition{"marks", "kind TINYINT, made BIGINT", "kind"},
};

}  // namespace

std::span<const TableDefinition> all_tables() { return kTables; }

const TableDefinition& table_named(std::string_view name) {
  return kTables.at(std::ranges::find(kTables, name, &TableDefinition::name) - kTables.begin());
}

}  // namespace dwell::fleet
