// A simulated machine, whose scheduler's moves go through the real trackers and the real writer.
#pragma once

#include <cstdint>

#include "store/writer.h"

namespace dwell::generator {

// Counts events as a recorder does: a switch, a wake-up, and each edge of a call, an interrupt or
// a block request.
void write_trace(Writer& writer, std::int64_t events, int cpus, int threads);

}  // namespace dwell::generator
