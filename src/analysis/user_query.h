// For commands that work on the rows of a user's SELECT.
#pragma once

#include <string>

#include "store/recording.h"

namespace dwell {

// The answer to DESCRIBE: a row for each column, with its name and its type. Throws Error.
Result describe_query(const Recording& recording, const std::string& query);

// For a query that gave no rows: throws Error if it names a view that only a trace fills.
void explain_empty_query(const Recording& recording, const std::string& query);

// Whether it names `waits`, which are sampled.
bool reads_sampled_waits(const std::string& query);

// For a query whose rows are counted alike: warns if so.
void warn_if_unweighted(const std::string& query);

}  // namespace dwell
