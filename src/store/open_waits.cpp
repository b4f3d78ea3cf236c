#include "store/open_waits.h"

#include <fmt/core.h>

#include "base/embedded.h"
#include "store/appender.h"

DWELL_EMBEDDED(store_open_waits_views)

namespace dwell {
namespace {

constexpr const char* kTable = kOpenWaitsTable.data();

// A thread keeps its row, with NULL for `ts` between its waits: deleted rows would stay in the
// file.
void add_begun(const Database& database, const std::vector<WaitRow>& rows) {
  database.query(R"(
      CREATE TABLE IF NOT EXISTS open_waits (
        thread_id UINTEGER NOT NULL, ts BIGINT, dur BIGINT NOT NULL, state VARCHAR NOT NULL,
        runqueue_ns BIGINT, throttled_ns BIGINT NOT NULL, syscall VARCHAR, lock_id UINTEGER,
        path_id UINTEGER NOT NULL))");
  Appender out(database, kTable,
               "MERGE INTO open_waits USING appended_data ON thread_id = col1 "
               "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT");
  for (const WaitRow& row : rows) {
    out.row(row.thread, row.ts, row.dur, name_of(row.state), row.runqueue_ns, row.throttled_ns,
            row.syscall, row.lock, row.path);
  }
  out.close();
}

template <class Id>
std::string list_of(const std::vector<Id>& ids) {
  std::string text;
  for (const Id id : ids) text += fmt::format("{}{}", text.empty() ? "" : ",", raw(id));
  // As one string, since DuckDB is slow to plan thousands of constants.
  return fmt::format("(SELECT unnest('[{}]'::UINTEGER[]))", text);
}

}  // namespace

void write_open_waits(const Database& database, const OpenWaitRows& rows) {
  if (!rows.ended.empty()) {
    database.query("UPDATE open_waits SET ts = NULL WHERE thread_id IN " + list_of(rows.ended));
  }
  if (!rows.begun.empty()) add_begun(database, rows.begun);
  if (rows.over) database.query("DROP TABLE open_waits");
  if (!rows.unused_paths.empty()) {
    database.query("DELETE FROM paths WHERE path_id IN " + list_of(rows.unused_paths) +
                   "; DELETE FROM stacks WHERE stack_id NOT IN (SELECT stack_id FROM paths)");
  }
}

std::string_view open_waits_views_sql() { return embedded_store_open_waits_views(); }

}  // namespace dwell
