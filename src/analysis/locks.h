// What `dwell locks` shows: the view lock_totals, with who waited and who released.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/places.h"
#include "analysis/selection.h"
#include "analysis/spread.h"

namespace dwell {

struct LockSummary {
  std::optional<std::int64_t> id;  // As in lock_totals, like the five that follow.
  std::string kind;
  std::string name;
  std::optional<std::int64_t> pid;
  std::int64_t threads = 0;
  std::int64_t unended = 0;
  Spread waits;
  // The heaviest first. A releaser's time is that of the waits which it ended.
  std::vector<Place> waiters;
  std::vector<Place> releasers;
};

struct LockGroup {
  std::vector<LockSummary> heaviest;
  // Of all, listed or not.
  std::int64_t locks = 0;
  Nanos ns = 0;
};

struct LockReport {
  LockGroup contended;
  LockGroup other;
  LockGroup for_work;
  Nanos short_waits = 0;  // What --min-wait dropped.
};

// An SQL condition on lock_id: the futexes at this address or within this variable, or else all.
// Throws Error if there is none.
std::string choose_locks(const Recording& recording, const std::optional<std::string>& name);

// At most `most` locks in each group. `chosen` comes from choose_locks().
LockReport find_locks(const Recording& recording, const Selection& selection,
                      const Profile& profile, const std::string& chosen, std::size_t most);

}  // namespace dwell
