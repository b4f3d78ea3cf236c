// The perf events through which tracepoints report.
#pragma once

#include <vector>

#include "perf_abi/tracepoint.h"
#include "record/perf_rings.h"
#include "record/recorder.h"

namespace dwell {

// Rings that get the hits in the target's own context and in any interrupt, each once, or for the
// whole machine all of them. They also get the names that the target's threads take. Throws Error.
PerfRings open_hit_rings(const std::vector<Tracepoint>& tracepoints, const Target& target);

}  // namespace dwell
