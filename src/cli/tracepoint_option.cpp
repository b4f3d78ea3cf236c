#include "cli/tracepoint_option.h"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/spelling.h"
#include "record/tracepoints/tracefs.h"

namespace dwell {
namespace {

// The part before the colon and the part after it. Without a colon, each is the whole.
std::string subsystem_of(const std::string& name) { return name.substr(0, name.find(':')); }
std::string event_of(const std::string& name) { return name.substr(name.find(':') + 1); }

std::string advice_for(const std::string& pattern, const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 8;
  std::vector<std::string> subsystems;
  std::vector<std::string> events;
  for (const std::string& name : names) {
    subsystems.push_back(subsystem_of(name));
    events.push_back(event_of(name));
  }
  const bool is_subsystem = std::count(subsystems.begin(), subsystems.end(), pattern) > 0;
  if (is_subsystem) return "-e '" + pattern + ":*'";
  if (const auto whole = nearest(pattern, names)) return "-e " + *whole;
  if (const auto event = nearest(event_of(pattern), events)) {
    return "-e " + names[std::find(events.begin(), events.end(), *event) - events.begin()];
  }
  std::string subsystem = subsystem_of(pattern);
  if (std::count(subsystems.begin(), subsystems.end(), subsystem) == 0) {
    subsystem = nearest(subsystem, subsystems).value_or("");
  }
  if (subsystem.empty()) return "load its driver first; `sudo perf list tracepoint` shows them all";
  std::string some;
  std::size_t count = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (subsystems[i] == subsystem && ++count <= kMostShown) some += " " + events[i];
  }
  return "-e '" + subsystem + ":*', or one of its events:" + some +
         (count > kMostShown ? " …" : "");
}

}  // namespace

Option tracepoint_option() {
  return {"-e,--event",
          "SUBSYSTEM:EVENT",
          "Also keep this tracepoint's hits with their fields, in the view `events`; * matches any",
          {},
          true};
}

std::vector<Tracepoint> tracepoints_of(const Arguments& arguments) {
  if (!arguments.has("--event")) return {};
  const Tracefs tracefs;
  const std::vector<std::string> names = tracefs.names();
  std::set<std::string> chosen;
  for (const std::string& list : arguments.all("--event")) {
    for (const std::string_view item : split(list, ',')) {
      const std::string pattern(trim(item));
      std::vector<std::string> matches;
      std::copy_if(names.begin(), names.end(), std::back_inserter(matches), [&](const auto& name) {
        return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
      });
      if (matches.empty()) {
        throw UsageError("-e: this kernel has no tracepoint '" + printable(pattern) + "'",
                         advice_for(pattern, names));
      }
      chosen.insert(matches.begin(), matches.end());
    }
  }
  std::vector<Tracepoint> tracepoints;
  tracepoints.reserve(chosen.size());
  for (const std::string& name : chosen) {
    tracepoints.push_back(parse_tracepoint(name, tracefs.format(name)));
  }
  return tracepoints;
}

}  // namespace dwell
