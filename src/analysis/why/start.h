// Where a critical path starts.
#pragma once

#include <optional>
#include <vector>

#include "analysis/selection.h"
#include "analysis/why/chain.h"

namespace dwell::why {

struct Start {
  std::vector<Window> windows;
  std::optional<ThreadId> idle_main;  // The main thread, if it was passed over.
};

// The selected time of the selected threads. Unless --tid, --thread or --intervals chooses them,
// that is the main thread of each --pid, or else of the first process. A lone main thread that
// merely waits for work from outside, as a server's master does, gives way to the busiest thread.
Start find_start(const Recording& recording, const Selection& selection);

}  // namespace dwell::why
