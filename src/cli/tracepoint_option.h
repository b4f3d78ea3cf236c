// The -e of `dwell record`.
#pragma once

#include <vector>

#include "cli/command.h"
#include "perf_abi/tracepoint.h"

namespace dwell {

Option tracepoint_option();

// Those that the arguments name, each once. Throws Error, or UsageError for an unknown name.
std::vector<Tracepoint> tracepoints_of(const Arguments& arguments);

}  // namespace dwell
