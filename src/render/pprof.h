// pprof's profile.proto, in gzip.
#pragma once

#include "render/exporting.h"

namespace dwell {

// One sample for each distinct thread, state, path and set of labels, with a value for each event.
void write_pprof(const Recording& recording, const Selection& selection, const WriteBytes& write);

}  // namespace dwell
