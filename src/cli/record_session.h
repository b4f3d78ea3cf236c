// One run of `dwell record`: from starting the recorder to the closing summary.
#pragma once

#include <optional>
#include <string>

#include "ingest/flight/flight_recorder.h"
#include "ingest/pipeline.h"
#include "perf_abi/tracepoint.h"
#include "record/live_target.h"
#include "record/recorder.h"

namespace dwell {

struct SessionOptions {
  std::string backend;  // A name, or "auto".
  std::optional<Nanos> duration;
  RecordOptions record;
  PipelineOptions pipeline;
  std::vector<Tracepoint> tracepoints;
  std::optional<FlightOptions> flight;
};

// Returns the exit status, which for a command is the command's. Throws Error.
int record_session(LiveTarget& target, const SessionOptions& options);

}  // namespace dwell
