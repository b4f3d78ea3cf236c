// Tells a sink about address spaces.
#pragma once

#include "base/ids.h"
#include "base/time.h"
#include "model/sink.h"
#include "os/procfs.h"
#include "perf_abi/records.h"

namespace dwell {

// Passes on a mapping, the fork of a process, or an exec. Other records are ignored.
void report_side_band(const perf::Record& record, Sink& sink);

void report_mapping(Pid pid, const MapsLine& line, Nanos ts, Sink& sink);

// Reports what the process has mapped now as if mapped at `ts`. Returns 0, or the errno of the
// refusal.
int report_mappings(Pid pid, Nanos ts, Sink& sink);

}  // namespace dwell
