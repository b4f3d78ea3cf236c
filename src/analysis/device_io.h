// How busy each device was and why it stood idle, from the views io_requests, io_depth, io_devices,
// io_gaps and io_gap_activity.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/periods.h"

namespace dwell {

// Two tracepoints that take the place of a disk's dispatch and completion.
struct TracepointPair {
  std::string start;  // SUBSYSTEM:EVENT.
  std::string end;
  std::string start_key;  // Fields, with commas between them.
  std::string end_key;
  std::string bytes_field;  // May be empty.
};

struct IoRequest {
  std::optional<std::string> device;
  std::optional<TracepointPair> pair;
};

// A device's requests of one kind.
struct RequestLatencies {
  std::string op;
  std::int64_t requests = 0;
  std::int64_t bytes = 0;
  Nanos p50 = 0;
  Nanos p90 = 0;
  Nanos p99 = 0;
  Nanos max = 0;
  std::optional<Nanos> queue_p99;  // Before dispatch.
};

// Irregular gaps in which the writers mostly did the same.
struct GapGroup {
  std::vector<Period> gaps;       // Longest first.
  std::vector<Activity> writers;  // Heaviest first.
};

// The numbers are as in the view io_devices.
struct DeviceIo {
  std::string name;
  std::int64_t requests = 0;
  std::int64_t bytes = 0;
  Nanos busy_ns = 0;
  double mean_depth = 0;
  std::int64_t max_depth = 0;
  Nanos usual_gap = 0;
  std::int64_t unrecorded_requests = 0;  // Those that no recorded thread submitted.
  std::vector<RequestLatencies> latencies;
  std::vector<Period> gaps;      // The irregular ones, longest first.
  std::vector<GapGroup> groups;  // Of the longest gaps; empty if other devices have all those.
};

struct BlindDevice {
  std::string name;
  std::string because;
};

struct Unmatched {
  std::int64_t starts = 0;
  std::int64_t ends = 0;
};

struct IoSummary {
  std::vector<Period> windows;
  std::vector<DeviceIo> devices;  // Busiest first.
  std::vector<BlindDevice> blind;
  std::optional<Unmatched> unmatched;  // Set for a pair of tracepoints.

  // From the first window to the last.
  Period extent() const;
};

// The selection's threads choose the requests by who submitted them, its states choose among what
// the writers did, and its min_wait says which gaps count as irregular. Throws Error.
IoSummary summarise_io(const Recording& recording, const Selection& selection,
                       const IoRequest& request);

// After summarise_io(): bytes a second in each of `steps` equal parts of the extent, or requests
// for a device that has no bytes. A request is spread over its time in flight.
std::vector<double> throughput_of(const Recording& recording, const IoSummary& summary,
                                  const DeviceIo& device, int steps);

}  // namespace dwell
