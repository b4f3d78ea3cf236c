// Each selected thread's states over time.
#pragma once

#include "render/perfetto/packets.h"

namespace dwell::perfetto {

// From a trace's spans, or else from the waits that were recorded. Of the filters, those on
// threads,
// --from and --to apply: a thread's track can have no holes.
void write_states(const Recording& recording, const Selection& selection, Packets& packets);

}  // namespace dwell::perfetto
