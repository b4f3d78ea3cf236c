// The first line of a record. perf prints the chosen fields in this order, and any may be missing:
//
//   COMM PID/TID [CPU] MISC TOD TIME: PERIOD EVENT: PAYLOAD IP SYMBOL+OFFSET (MODULE)
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "read/kernel/timeline.h"

namespace dwell::perf_script {

struct Heading {
  Occasion at;  // Its time is scan::kNoTime if the line has none that can be used.
  bool timed = false;
  std::optional<std::int64_t> period;
  std::string_view event;
  std::string_view rest;  // After the event, with its padding.

  bool is_side_band() const;
};

// A line with a time, an event or a PERF_RECORD_ name. Without `ids`, a number after the thread's
// name is part of the name.
std::optional<Heading> parse_heading(std::string_view line, bool ids);

// A line of a file that has none of those. Any text is one.
Heading parse_bare_heading(std::string_view line, bool ids);

// Removes the sampled address and what follows it from a heading's rest, and returns them.
std::string_view take_location(std::string_view& rest, bool after_payload);

struct TracepointName {
  std::string_view subsystem;
  std::string_view name;
};

// Tells "sched:sched_switch" from "cycles:u".
std::optional<TracepointName> tracepoint_of(const Heading& heading);

}  // namespace dwell::perf_script
