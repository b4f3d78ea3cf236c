#include "ingest/wait_kinds.h"

#include <map>

#include "base/embedded.h"
#include "store/appender.h"

DWELL_EMBEDDED(wait_kinds_sql)

namespace dwell {
namespace {

// All that the view reads.
constexpr const char* kTables = R"(
    CREATE TABLE all_frames (location_id UINTEGER, name VARCHAR);
    CREATE TABLE sleeps_asked (id UINTEGER, syscall VARCHAR, locations UINTEGER[]);
    CREATE VIEW all_paths AS SELECT id AS path_id, id AS stack_id, locations FROM sleeps_asked;
    CREATE VIEW wait_rows AS SELECT id AS path_id, syscall, 'sleeping' AS state, 1 AS weight,
                                    NULL::UINTEGER AS waker_path_id FROM sleeps_asked;
)";

}  // namespace

std::string_view wait_kinds_sql() { return embedded_wait_kinds_sql(); }

std::vector<ForWork> are_for_work(const std::vector<Sleep>& sleeps) {
  if (sleeps.empty()) return {};
  const Database database({{"threads", "1"}, {"allocator_flush_threshold", "0B"}});
  database.query(std::string(kTables).append(wait_kinds_sql()));
  std::map<std::string_view, std::uint32_t> numbers;
  std::uint32_t id = 0;
  append(database, "sleeps_asked", sleeps, [&](Appender& out, const Sleep& sleep) {
    std::vector<std::uint32_t> locations;
    locations.reserve(sleep.frames.size());
    for (const std::string_view name : sleep.frames) {
      locations.push_back(numbers.try_emplace(name, numbers.size()).first->second);
    }
    out.row(id++, unless_empty(sleep.syscall), locations);
  });
  Appender frames(database, "all_frames");
  for (const auto& [name, number] : numbers) frames.row(number, name);
  frames.close();

  std::vector<ForWork> answers(sleeps.size());
  const Result rows = database.query(
      "SELECT stack_id, kind IN ('condition', 'poll') FROM wait_kinds WHERE for_work");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    answers.at(rows.integer(row, 0)) = rows.boolean(row, 1) ? ForWork::maybe : ForWork::always;
  }
  return answers;
}

}  // namespace dwell
