// Adds the hits of tracepoints to what a backend records.
#pragma once

#include <string_view>
#include <vector>

#include "perf_abi/tracepoint.h"
#include "record/backends.h"

namespace dwell {

// As choose_backend(), with a recorder that also reports these tracepoints, if there are any.
ChosenBackend choose_backend_with(const std::vector<Tracepoint>& tracepoints, std::string_view name,
                                  const RecordOptions& options, Sink& sink);

}  // namespace dwell
