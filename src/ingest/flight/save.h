// Writes an excerpt as an ordinary recording.
#pragma once

#include <string>

#include "ingest/flight/flight_recorder.h"
#include "ingest/flight/window.h"

namespace dwell::flight {

// "out.dwell" for the first save, then "out.2.dwell" and so on.
std::string numbered_path(const std::string& path, unsigned number);

// To options.output. Throws Error.
SavedWindow save(Excerpt excerpt, const PipelineOptions& options);

}  // namespace dwell::flight
