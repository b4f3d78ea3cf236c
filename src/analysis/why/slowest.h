// The slowest intervals, and median ones to set beside them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"
#include "analysis/why/chain.h"

namespace dwell::why {

struct Intervals {
  std::int64_t count = 0;
  Nanos median = 0;
  Nanos p99 = 0;
  std::vector<ThreadId> threads;
  std::vector<Window> slowest;  // The slowest first. Never empty.
  std::vector<Window> usual;    // From around the median. Never empty.
  // These two are for busy periods.
  std::optional<std::uint32_t> idle_path;  // Where the threads wait for work.
  bool may_be_joined = false;              // Many of those waits were too short to be recorded.
};

// The rows of `query`, or else of busy_periods, that lie in the selected threads and time. If no
// filter chooses threads, the busy periods are those of the busiest pool. Throws Error unless there
// are two or more.
Intervals find_intervals(const Recording& recording, const Selection& selection,
                         const std::optional<std::string>& query);

}  // namespace dwell::why
