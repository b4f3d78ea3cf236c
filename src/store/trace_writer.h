// Appends the rows of a trace to their tables.
#pragma once

#include "store/database.h"
#include "store/trace_rows.h"

namespace dwell {

// Throws DatabaseError.
void write_trace(const Database& database, const TraceRows& rows);

}  // namespace dwell
