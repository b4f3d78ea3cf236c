// The table open_waits, which only an unfinished recording has: for each thread, the long wait that
// it was in at the last commit. A row is written once, and the reader lengthens it and its thread's
// totals to the end of the recording. So an idle thread costs nothing from then on.
#pragma once

#include <string_view>

#include "store/database.h"
#include "store/rows.h"

namespace dwell {

inline constexpr std::string_view kOpenWaitsTable = "open_waits";

// Throws DatabaseError.
void write_open_waits(const Database& database, const OpenWaitRows& rows);

// Replaces the reader's views wait_rows, threads and thread_time with ones that include the table.
std::string_view open_waits_views_sql();

}  // namespace dwell
