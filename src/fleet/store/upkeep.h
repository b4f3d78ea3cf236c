// Rolls a shard's batches up into hours, and removes what is old. Sums stay exact if it is
// interrupted anywhere, or if several servers run it at once.
#pragma once

#include "fleet/store/marks.h"

namespace dwell::fleet {

// Ages count from an upload's arrival.
struct Retention {
  Nanos intervals = 48 * kHour;  // Older ones are kept only as sums by the hour.
  Nanos hours = 30 * 24 * kHour;
  Nanos long_waits = 180 * 24 * kHour;
  Nanos flights = 30 * 24 * kHour;
};

void keep_up(Shard& shard, ShardState state, const Retention& retention);

}  // namespace dwell::fleet
