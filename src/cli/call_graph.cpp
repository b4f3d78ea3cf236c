#include "cli/call_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/messages.h"
#include "render/weights.h"

namespace dwell {

Detail detail_of(const CallGraphSettings& settings) {
  return settings.sort_key == CallGraphSettings::SortKey::address ? Detail::address
                                                                  : Detail::function;
}

std::size_t limit_of(const CallGraphSettings& settings) {
  return settings.print_limit > 0 ? settings.print_limit : TreeOptions::kUnlimited;
}

std::vector<Option> reading_options(std::vector<Option> own,
                                    std::initializer_list<std::string_view> call_graph_flags) {
  for (const Option& flag : call_graph_reading_options()) {
    if (std::count(call_graph_flags.begin(), call_graph_flags.end(), flag.names) > 0) {
      own.push_back(flag);
    }
  }
  return reading_options(std::move(own));
}

void announce_event(const Recording& recording, const SampledEvent& event) {
  const std::vector<std::string> others = other_events(recording, event);
  if (event.is_wall() && others.empty()) return;
  say(fmt::format("the weights are of the event {}, unit {}{}", describe_event(event),
                  event.unit.name,
                  others.empty() ? "" : "; also, with --event: " + with_separators(others)));
}

void explain_gaps(const Reading& reading, const Profile& profile) {
  if (profile.negative() < 0) {
    warn(fmt::format("stacks of negative weight, {:.0f} in all, are left out", profile.negative()),
         "dwell sql, or dwell export --format pprof, which keep them");
  } else if (profile.rows().empty()) {
    explain_emptiness(reading);
  }
}

}  // namespace dwell
