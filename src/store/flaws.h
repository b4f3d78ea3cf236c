// Rows that no dwell writes. Looking for them reads the whole file, so except in `meta` it waits
// until a query fails.
#pragma once

#include <optional>
#include <string>

#include "store/database.h"

namespace dwell {

// A number in `meta` of the database attached as `recording` that cannot be true.
std::optional<std::string> flaw_in_meta(const Database& database);

// What is wrong with the database attached as `recording`, if `error` could come of that.
std::optional<std::string> flaw_behind(const DatabaseError& error, const Database& database);

}  // namespace dwell
