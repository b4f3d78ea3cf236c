// The selection's threads and time, for tables that apply_selection() leaves as they are.
#pragma once

#include <string>
#include <string_view>

#include "analysis/selection.h"

namespace dwell {

// A subquery of the selected threads' rows that overlap the selected time, each with `part`: the
// share of it that does. The table has thread_id, ts and dur. Use it after apply_selection().
std::string rows_with_parts(std::string_view table, const Selection& selection);

// A query of `samples` clipped to the rows of `intervals`, which is as in a Selection. Use it once,
// after an apply_selection() that had no intervals.
std::string samples_during(const Recording& recording, const std::string& intervals);

}  // namespace dwell
