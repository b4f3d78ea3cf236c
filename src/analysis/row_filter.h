// The shared filters for rows that apply_selection() does not cover, such as those of a trace.
#pragma once

#include <set>
#include <string>

#include "analysis/selection.h"

namespace dwell {

// In lower case.
std::set<std::string> column_names(const Recording& recording, const std::string& relation);

// A subquery of the relation's rows that overlap the selected time. They stay whole. The relation
// has a `ts`; the other filters apply if it has a `thread_id`, a `state` or a `dur`.
std::string selected_rows(const Recording& recording, const Selection& selection,
                          const std::string& relation);

// Narrows spans, syscalls and the trace's other views in that way, for a query of the user's.
void select_trace_rows(const Recording& recording, const Selection& selection);

}  // namespace dwell
