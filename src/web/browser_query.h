// For routes that take the parameter `query`.
#pragma once

#include <string>

#include "web/route.h"

namespace dwell {

// Gives the query the tables that `dwell sql` gives it, and returns its columns as DESCRIBE does.
// Throws Error unless it is one SELECT that reads nothing but the recording.
Result prepare_browser_query(const Recording& recording, const Selection& selection,
                             const std::string& query);

}  // namespace dwell
