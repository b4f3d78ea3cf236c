#include "render/exporting.h"

#include <algorithm>

#include "base/text.h"

namespace dwell {

std::vector<SampledEvent> exported_events(const Recording& recording, const Selection& selection) {
  return selection.event ? std::vector{shown_event(recording)} : list_events(recording);
}

std::pair<Nanos, Nanos> selected_time(const Recording& recording, const Selection& selection) {
  Nanos end = parse_integer<Nanos>(recording.meta("duration_ns").value_or("")).value_or(0);
  if (end <= 0) end = recording.query("SELECT max(end_ts) FROM all_threads").integer(0, 0);
  const Nanos from = std::max<Nanos>(selection.from.value_or(0), 0);
  return {from, std::max(from, std::min(end, selection.to.value_or(end)))};
}

}  // namespace dwell
