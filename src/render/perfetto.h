// A trace for Perfetto's UI.
#pragma once

#include "render/exporting.h"

namespace dwell {

// Threads, their states and wake-ups as the kernel's scheduler events, waits as slices, and samples
// with their stacks and weights. It warns of what the format cannot show.
void write_perfetto(const Recording& recording, const Selection& selection,
                    const WriteBytes& write);

}  // namespace dwell
