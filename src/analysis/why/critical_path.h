// The walk: each wait is replaced by what its waker did meanwhile, and so on, down to a cause.
#pragma once

#include <span>
#include <vector>

#include "analysis/selection.h"
#include "analysis/why/chain.h"
#include "analysis/why/timelines.h"

namespace dwell::why {

// Of the selection only the states and the shortest wait count here, for the windows' own threads.
// `segments` receives the path's course, in no order.
CriticalPath find_critical_path(const Timelines& timelines, std::span<const Window> windows,
                                const Selection& selection,
                                std::vector<Segment>* segments = nullptr);

}  // namespace dwell::why
