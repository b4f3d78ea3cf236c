// The walk: each wait is replaced by what its waker did meanwhile, and so on, down to a cause.
#pragma once

#include <span>
#include <vector>

#include "analysis/selection.h"
#include "analysis/why/chain.h"
#include "analysis/why/timelines.h"

namespace dwell::why {

// The selected time of the selected threads. Unless --tid, --thread or --intervals chooses them,
// that is the main thread of each --pid, or else of the first process.
std::vector<Window> selected_windows(const Recording& recording, const Selection& selection);

// Of the selection only the states and the shortest wait count here, for the windows' own threads.
// `segments` receives the path's course, in no order.
CriticalPath find_critical_path(const Timelines& timelines, std::span<const Window> windows,
                                const Selection& selection,
                                std::vector<Segment>* segments = nullptr);

}  // namespace dwell::why
