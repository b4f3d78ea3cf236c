#include "render/parquet.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "analysis/row_filter.h"
#include "base/error.h"
#include "base/temporary.h"

namespace dwell {
namespace {

std::string flat_samples(const Recording& recording) {
  recording.query("CREATE TABLE event_units (event VARCHAR, unit VARCHAR)");
  for (const SampledEvent& event : list_events(recording)) {
    for (const std::string& source : event.sources) {
      recording.query("INSERT INTO event_units VALUES ($1, $2)", {source, event.unit.name});
    }
  }
  return R"(
      SELECT ts, dur, thread_id, pid, threads.tid, name AS thread, event, state, weight, unit,
             stack_id, frames[-1] AS function, frames, complete, labels
      FROM samples
      JOIN threads USING (thread_id)
      JOIN stacks USING (stack_id)
      JOIN event_units USING (event))";
}

std::string rows_of(const Recording& recording, const Selection& selection,
                    const std::string& table) {
  recording.define_all();
  const Result found = recording.query(
      "SELECT 1 FROM information_schema.tables WHERE table_catalog = 'memory' AND table_name = $1",
      {table});
  if (found.rows() == 0) {
    throw UsageError(fmt::format("--table: there is no table or view '{}'", table),
                     "`dwell sql FILE .tables` lists them");
  }
  select_trace_rows(recording, selection);
  return "FROM " + table;
}

}  // namespace

// DuckDB writes only to a path, and the output may be a pipe.
void write_parquet(const Recording& recording, const Selection& selection,
                   const std::optional<std::string>& table, const WriteBytes& write) {
  const Fd file = temporary_file();
  recording.write_parquet(table ? rows_of(recording, selection, *table) : flat_samples(recording),
                          path_of_descriptor(file));
  std::string piece(1 << 20, '\0');
  while (const ssize_t size = read(file.get(), piece.data(), piece.size())) {
    if (size < 0) throw temporary_failure(errno);
    write({piece.data(), static_cast<std::size_t>(size)});
  }
}

}  // namespace dwell
