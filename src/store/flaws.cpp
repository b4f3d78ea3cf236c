#include "store/flaws.h"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "store/schema.h"

namespace dwell {
namespace {

bool is_about_values(std::string_view message) {
  return message.starts_with("Out of Range Error") ||
         message.find("can't be cast because the value is out of range") != std::string::npos ||
         message.find("More than one row returned") != std::string::npos;
}

// Keys that hold no number have no bounds.
std::optional<std::pair<std::int64_t, std::int64_t>> bounds_of(std::string_view key) {
  if (key == "cpus") return std::pair(0, UINT16_MAX + 1);
  if (key == "frequency") return std::pair(0, kSecond);
  if (key == "estimated_ns") return std::pair(0, INT64_MAX);  // A sum over all threads.
  if (key.ends_with("_ns") && key.find(':') == std::string_view::npos) {
    return std::pair(key.starts_with("start_") ? -kLargestTime : 0, kLargestTime);
  }
  return std::nullopt;
}

std::optional<std::string> first_flaw(const Database& database) {
  constexpr std::array kKeys{std::pair("meta", "key"), std::pair("threads", "thread_id"),
                             std::pair("paths", "path_id"), std::pair("stacks", "stack_id"),
                             std::pair("locks", "lock_id")};
  const auto has_rows = [&](std::string_view table, const std::string& that) {
    return database.query(fmt::format("SELECT 1 FROM recording.main.{} {} LIMIT 1", table, that))
               .rows() != 0;
  };
  for (const auto& [table, key] : kKeys) {
    if (has_rows(table, fmt::format("GROUP BY {} HAVING count(*) > 1", key))) {
      return fmt::format("two rows of {} have the same {}", table, key);
    }
  }
  for (const Definition& table : definitions_in(schema_sql())) {
    for (const char* time : {"ts", "dur", "ns", "start_ts", "end_ts"}) {
      if (table.column_comments.contains(time) &&
          has_rows(table.name,
                   fmt::format("WHERE {0} NOT BETWEEN -{1} AND {1}", time, kLargestTime))) {
        return fmt::format("{}.{} holds a time of over a century", table.name, time);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> flaw_in_meta(const Database& database) {
  // The analyses cast likewise, and take any other text for no value.
  const Result rows = database.query(
      "SELECT key, try_cast(value AS BIGINT) AS number FROM recording.main.meta "
      "WHERE key IS NOT NULL AND number IS NOT NULL");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const std::int64_t number = rows.integer(row, 1);
    const auto bounds = bounds_of(rows.text(row, 0));
    if (!bounds || (number >= bounds->first && number <= bounds->second)) continue;
    return fmt::format("its {} in meta is {}, and can only be from {} to {}", rows.text(row, 0),
                       number, bounds->first, bounds->second);
  }
  return std::nullopt;
}

std::optional<std::string> flaw_behind(const DatabaseError& error, const Database& database) {
  try {
    return is_about_values(error.what()) ? first_flaw(database) : std::nullopt;
  } catch (const DatabaseError&) {
    return std::nullopt;  // The first error says more.
  }
}

}  // namespace dwell
