#include "web/served_file.h"

#include "analysis/selection.h"
#include "web/watchdog.h"

namespace dwell {

const void* ServedFile::find_or_build(std::type_index type, const Build& build) const {
  std::unique_lock all(mutex_);
  Slot& slot = slots_[type];
  all.unlock();
  const std::lock_guard lock(slot.building);
  if (!slot.index) {
    QueryWatchdog watchdog([this] { return closing_.load(); });
    const Recording& whole = watchdog.connect(recording_);
    apply_selection(whole, {});
    slot.index = build(whole);
  }
  return slot.index.get();
}

}  // namespace dwell
