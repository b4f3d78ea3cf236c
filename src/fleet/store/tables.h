// The schema of a shard, in types that both databases know. docs/fleet-stores.md explains it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace dwell::fleet {

// It rises with any change that an older server would misread, and comes with a migration.
inline constexpr std::int64_t kSchemaVersion = 1;

struct TableDefinition {
  std::string_view name;
  std::string_view columns;  // Those after `batch` and `attempt`.
  std::string_view order;
  std::int64_t hours = 0;  // So many batches are removed together; 0 if none ever is.
  bool stamped = false;    // It has one more column, `arrived`, which the shard's clock fills.
};

inline constexpr std::string_view kFirstColumns = "batch BIGINT, attempt BIGINT";

// What a row of `marks` says.
enum class Mark : std::uint8_t {
  version = 1,      // `batch` is that of the schema.
  place = 2,        // This is shard number `batch` of `attempt`.
  rolled_up = 3,    // The rows of the hourly tables with this `attempt` are all of that batch.
  first_whole = 4,  // Earlier batches are read from the hourly tables alone.
};

std::span<const TableDefinition> all_tables();
const TableDefinition& table_named(std::string_view name);

}  // namespace dwell::fleet
