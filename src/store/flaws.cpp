#include "store/flaws.h"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <utility>

#include "store/schema.h"

namespace dwell {
namespace {

// 127 years. Two such times can still be added.
constexpr std::int64_t kLargestTime = 4'000'000'000'000'000'000;

bool is_about_values(std::string_view message) {
  return message.starts_with("Out of Range Error") ||
         message.find("can't be cast because the value is out of range") != std::string::npos ||
         message.find("More than one row returned") != std::string::npos;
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

std::optional<std::string> flaw_behind(const DatabaseError& error, const Database& database) {
  try {
    return is_about_values(error.what()) ? first_flaw(database) : std::nullopt;
  } catch (const DatabaseError&) {
    return std::nullopt;  // The first error says more.
  }
}

}  // namespace dwell
