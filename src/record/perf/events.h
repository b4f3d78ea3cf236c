// The one perf event that this backend opens on each thread and CPU.
#pragma once

#include <optional>

#include "record/perf_rings.h"
#include "record/recorder.h"

namespace dwell::rootless {

// CPU samples with registers and stack, switches, and the side band.
perf_event_attr sampling_attr(const RecordOptions& options);

// Why this user cannot open that event.
std::optional<Obstacle> sampling_obstacle();

// The largest ring that every CPU can have within the limits on locked memory.
std::size_t affordable_ring_bytes();

}  // namespace dwell::rootless
