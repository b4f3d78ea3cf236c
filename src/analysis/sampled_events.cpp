#include "analysis/sampled_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/units.h"
#include "base/error.h"
#include "base/shell.h"
#include "base/text.h"
#include "model/frame_names.h"

namespace dwell {
namespace {

// A view takes no parameters, and in hex a name cannot be mistaken for SQL.
std::string text_constant(std::string_view text) {
  return fmt::format("decode(from_hex('{}'))", to_hex(std::as_bytes(std::span(text))));
}

WeightUnit unit_of(const Recording& recording, const std::string& source) {
  if (source == kWallEvent) return {};
  if (const auto stated = recording.meta("unit:" + source)) return unit_named(*stated);
  const std::string_view base = without_modifiers(source);
  const bool clock = base == "cpu-clock" || base == "task-clock" || base == "offcpu-time";
  return clock ? WeightUnit{} : unit_named("");
}

// "cycles:P" for cpu_core/cycles/P and for cpu_atom/cycles:P/. Raw codes stay apart, since one code
// can mean different things to two kinds of core.
std::string without_pmu(const std::string& source) {
  const std::vector<std::string_view> parts = split(source, '/');
  if (parts.size() != 3 || parts[1].empty()) return source;
  const auto begins = [](std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return text.starts_with(prefix); });
  };
  const std::string_view event = split(parts[1], ',')[0];
  const bool is_raw = event.find('=') != std::string_view::npos || event.starts_with("r0x") ||
                      (event.starts_with('r') && parse_integer<std::uint64_t>(event.substr(1), 16));
  if (is_raw || !begins(parts[0], {"cpu_", "armv7_", "armv8_", "armv9_", "apple_"})) return source;
  const bool colon = !parts[2].empty() && !parts[2].starts_with(':');
  return fmt::format("{}{}{}", parts[1], colon ? ":" : "", parts[2]);
}

// Those other than wall time: CPU time first and tracepoints last, otherwise the most sampled
// first.
std::vector<SampledEvent> imported_events(const Recording& recording) {
  const Result rows = recording.query(
      "SELECT event, count(*) FROM sample_rows WHERE event <> 'wall' GROUP BY ALL ORDER BY event");
  std::map<std::string, std::int64_t> counts;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    counts.emplace(rows.text(row, 0), rows.integer(row, 1));
  }
  std::map<std::string, std::vector<std::string>> merged;
  for (const auto& [source, count] : counts) {
    // Beside an event that counts on every CPU, its parts would count twice.
    const std::string name = without_pmu(source);
    merged[counts.contains(name) || name == kWallEvent ? source : name].push_back(source);
  }
  std::vector<SampledEvent> events;
  events.reserve(merged.size());
  for (const auto& [name, sources] : merged) {
    events.push_back({name, sources, unit_of(recording, sources[0])});
  }
  const auto samples = [&](const SampledEvent& event) {
    std::int64_t sum = 0;
    for (const std::string& source : event.sources) sum += counts[source];
    return sum;
  };
  const std::set<std::string> hits = hit_events(recording);
  const auto rank = [&](const SampledEvent& event) {
    const std::string_view base = without_modifiers(event.name);
    const bool is_time = base == "cycles" || base == "cpu-clock" || base == "task-clock";
    return std::tuple(!hits.contains(event.name), is_time, samples(event));
  };
  std::stable_sort(events.begin(), events.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  return events;
}

bool has_wall_time(const Recording& recording, const std::string& condition) {
  return recording
             .query("SELECT 1 FROM memory.main.samples WHERE event = 'wall' AND " + condition +
                    " LIMIT 1")
             .rows() > 0;
}

bool stands_for(const SampledEvent& event, const std::string& source) {
  return std::count(event.sources.begin(), event.sources.end(), source) > 0;
}

}  // namespace

std::string SampledEvent::condition() const {
  std::string list;
  for (const std::string& source : sources) list += text_constant(source) + ", ";
  return "event IN (" + list + ")";
}

std::set<std::string> hit_events(const Recording& recording) {
  std::set<std::string> names;
  if (recording.query("FROM event_names LIMIT 1").rows() == 0) return names;
  const Result rows = recording.query("SELECT DISTINCT event FROM memory.main.hit_samples");
  for (std::size_t row = 0; row < rows.rows(); ++row) names.emplace(rows.text(row, 0));
  return names;
}

std::vector<SampledEvent> list_events(const Recording& recording) {
  std::vector<SampledEvent> events = imported_events(recording);
  if (events.empty()) return {SampledEvent{}};
  const std::string main = recording.meta("main_event").value_or("");
  std::stable_partition(events.begin(), events.end(),
                        [&](const SampledEvent& event) { return stands_for(event, main); });
  const std::string has_stack = fmt::format(
      "stack_id IN (SELECT stack_id FROM memory.main.stacks "
      "WHERE len(frames) > 1 OR frames[1] NOT IN ('{}', '{}', '{}'))",
      frame_names::kNoStack, frame_names::kLost, frame_names::kShortWaits);
  if (has_wall_time(recording, has_stack)) {
    events.emplace(events.begin());
  } else if (has_wall_time(recording, "state <> 'unknown'")) {
    events.emplace_back();
  }
  return events;
}

SampledEvent shown_event(const Recording& recording) {
  const Result asked = recording.query("SELECT getvariable('event')::VARCHAR");
  if (!asked.is_null(0, 0)) return select_event(recording, std::string(asked.text(0, 0)));
  const SampledEvent first = list_events(recording).front();
  return hit_events(recording).contains(first.name) ? select_event(recording, first.name) : first;
}

SampledEvent select_event(const Recording& recording, const std::string& name) {
  const std::vector<SampledEvent> events = list_events(recording);
  std::vector<SampledEvent> matches;
  std::string choices;
  for (const SampledEvent& event : events) {
    choices += "--event " + shell_word(event.name) + "\n";
    if (event.name == name || stands_for(event, name)) {
      matches = {event.name == name ? event : SampledEvent{name, {name}, event.unit}};
      break;
    }
    if (without_modifiers(event.name) == name) matches.push_back(event);
  }
  if (matches.size() != 1) {
    throw Error(fmt::format("{} has {} event '{}'", recording.path(),
                            matches.empty() ? "no" : "more than one", name),
                choices);
  }
  recording.query("SET VARIABLE event = " + text_constant(matches[0].name));
  return matches[0];
}

std::vector<std::string> other_events(const Recording& recording, const SampledEvent& shown) {
  std::vector<std::string> names;
  for (const SampledEvent& event : list_events(recording)) {
    if (event.name != shown.name) names.push_back(event.name);
  }
  return names;
}

std::string_view without_modifiers(std::string_view event) {
  const std::vector<std::string_view> parts = split(event, '/');
  const bool has_terms = parts.size() == 3 && parts[1].find('=') != std::string_view::npos;
  if (has_terms && parts[0].find('_') == std::string_view::npos && parts[0] != "cpu") {
    event = parts[0];
  }
  const std::size_t colon = event.rfind(':');
  if (colon == std::string_view::npos) return event;
  const bool modifiers =
      event.find_first_not_of("ukhIGHpPSDWebRX", colon + 1) == std::string_view::npos;
  return modifiers ? event.substr(0, colon) : event;
}

}  // namespace dwell
