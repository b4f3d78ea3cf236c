#include "fleet/store/tables.h"

#include <algorithm>
#include <array>

namespace dwell::fleet {
namespace {

constexpr std::int64_t kDay = 24;
constexpr std::int64_t kWeek = 7 * kDay;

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
    TableDefinition{"hourly_sums", kSums, "start, stack", kDay},
    TableDefinition{"hourly_stacks", kSums, "start, stack", kDay},
    TableDefinition{"hourly_hosts", kSums, "start, series", kDay},
    TableDefinition{"hourly_watches", kSums, "start, stack", kDay},
    TableDefinition{"long_waits",
                    "id BIGINT, ts BIGINT, dur BIGINT, series BIGINT, host BIGINT, stack BIGINT, "
                    "state TINYINT, ended TINYINT, timed TINYINT, pid BIGINT, tid BIGINT, "
                    "thread BIGINT, syscall BIGINT, waker_kind TINYINT, waker_tid BIGINT, "
                    "waker_thread BIGINT, waker_stack BIGINT, maybe_idle TINYINT",
                    "stack, ts", kDay},
    TableDefinition{"flights", "hash BIGINT, host BIGINT, ts BIGINT, dur BIGINT, body VARCHAR",
                    "hash", kDay},
    TableDefinition{"receipts",
                    "sent BIGINT, id_high BIGINT, id_low BIGINT, start BIGINT, deadline BIGINT",
                    "sent", kDay, true},
    TableDefinition{"marks", "kind TINYINT, made BIGINT", "kind"},
};

}  // namespace

std::span<const TableDefinition> all_tables() { return kTables; }

const TableDefinition& table_named(std::string_view name) {
  return kTables.at(std::ranges::find(kTables, name, &TableDefinition::name) - kTables.begin());
}

}  // namespace dwell::fleet
