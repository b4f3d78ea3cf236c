// Tells a trace of the devices that the target's data goes to.
#pragma once

#include <cstdint>

#include "model/trace_events.h"

namespace dwell {

// A disk whose requests are being observed, by its number.
void report_disk(std::uint64_t number, trace::Sink& sink);

}  // namespace dwell
