// Rows that no dwell writes. Looking for them reads the whole file, so it waits until a query
// fails.
#pragma once

#include <optional>
#include <string>

#include "store/database.h"

namespace dwell {

// What is wrong with the database attached as `recording`, if `error` could come of that.
std::optional<std::string> flaw_behind(const DatabaseError& error, const Database& database);

}  // namespace dwell
