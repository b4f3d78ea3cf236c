#include "render/exporting.h"

#include <algorithm>

#include "base/text.h"

namespace dwell {

std::vector<SampledEvent> exported_events(const Recording& recording, const Selection& selection) {
  const SampledEvent shown = shown_event(recording);
  const std::set<std::string> hits = hit_events(recording);
  if (selection.event || hits.contains(shown.name)) return {shown};
  std::vector<SampledEvent> events = list_events(recording);
  std::erase_if(events, [&](const SampledEvent& event) { return hits.contains(event.name); });
  return events;
}

std::pair<Nanos, Nanos> selected_time(const Recording& recording, const Selection& selection) {
  Nanos end = parse_integer<Nanos>(recording.meta("duration_ns").value_or("")).value_or(0);
  if (end <= 0) end = recording.query("SELECT max(end_ts) FROM all_threads").integer(0, 0);
  const Nanos from = std::max<Nanos>(selection.from.value_or(0), 0);
  return {from, std::max(from, std::min(end, selection.to.value_or(end)))};
}

}  // namespace dwell
