// What `dwell latency` prints.
#pragma once

#include <string>

#include "analysis/latency.h"
#include "render/terminal.h"

namespace dwell {

struct LatencyCaptions {
  LatencyKind kind = LatencyKind::waits;
  std::string path;     // Of the recording.
  std::string filters;  // As they were typed.
  std::string caveat;   // What the recording leaves out, if anything.
  bool has_wakers = false;
  bool idle_hidden = false;
};

// "1,204 waits", or "about 1,204 waits".
std::string latency_count(const Latencies& latencies, LatencyKind kind);

std::string latency_text(const Latencies& latencies, const LatencyCaptions& captions,
                         const Terminal& terminal);
std::string latency_json(const Latencies& latencies, const LatencyCaptions& captions);

}  // namespace dwell
