// Tells a trace of the devices that the target's data goes to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/trace_events.h"
#include "record/recorder.h"

namespace dwell {

// A disk whose requests are being observed, by its number.
void report_disk(std::uint64_t number, trace::Sink& sink);

// Those that will show no requests however busy they are: the two kinds below.
void report_blind_devices(const Target& target, trace::Sink& sink);

// The block devices that take data without a request queue. `folder` is laid out as /sys/block.
void report_queueless_disks(const std::string& folder, trace::Sink& sink);
// The network, FUSE and like file systems in the text of a mountinfo file, by their mount points.
void report_diskless_mounts(std::string_view mountinfo, trace::Sink& sink);

}  // namespace dwell
