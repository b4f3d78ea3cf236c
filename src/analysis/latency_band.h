// The stacks behind the events of a band of lengths.
#pragma once

#include <optional>
#include <string>

#include "analysis/latency.h"

namespace dwell {

struct LatencyBand {
  LatencyKind kind = LatencyKind::waits;
  std::string query;
  std::optional<std::string> name;
  Nanos least = 0;
  Nanos most = 0;
};

// Narrows `samples` to the time that the selected events took, each at its whole length. The
// recording must have been through apply_selection() with `selection` less its time, states and
// min_wait, which choose among the events here. Throws Error for events that belong to no thread.
void select_latency_band(const Recording& recording, const Selection& selection,
                         const LatencyBand& band);

}  // namespace dwell
