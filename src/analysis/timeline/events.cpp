#include "analysis/timeline/events.h"

#include <fmt/core.h>

#include <tuple>

#include "base/error.h"
#include "model/state.h"

namespace dwell::timeline {
namespace {

bool is_queued(const Item& span) {
  return span.shade == raw(State::runnable) || span.shade == raw(State::throttled);
}

Event as_wait(const Lane& states, Event event) {
  if (!is_waiting(event.item)) return {EventKind::span, event.lane, event.item};
  const std::vector<Item> spans = wait_around(states, event.item);
  event.item = spans.front();
  event.item.dur = spans.back().end() - spans.front().ts;
  event.kind = EventKind::wait;
  return event;
}

void check_tracks(const Layout& layout, const Clue& clue) {
  const std::string remedy = "open the link with the recording that it was made for";
  if (clue.thread && std::ranges::count(layout.threads, *clue.thread, &ThreadTrack::id) == 0) {
    throw UsageError(fmt::format("there is no thread with the thread_id {}", raw(*clue.thread)),
                     remedy);
  }
  if (clue.cpu && *clue.cpu >= layout.cpus && layout.cpus > 0) {
    throw UsageError(fmt::format("there is no CPU {}", *clue.cpu), remedy);
  }
  if (clue.device && std::ranges::count(layout.devices, *clue.device, &DeviceTrack::name) == 0) {
    throw UsageError("there are no requests to the device " + *clue.device, remedy);
  }
}

// The lanes in which the event may be, the likeliest first.
std::vector<Event> places_of(const Layout& layout, const Clue& clue) {
  std::vector<Event> places;
  const auto add = [&](EventKind kind, Family family, std::uint32_t id) {
    if (!clue.kind || clue.kind == kind) places.push_back({kind, {family, id}});
  };
  if (clue.device) {
    const auto device = std::ranges::find(layout.devices, *clue.device, &DeviceTrack::name);
    add(EventKind::block, Family::requests,
        static_cast<std::uint32_t>(device - layout.devices.begin()));
  }
  if (clue.thread) {
    add(EventKind::span, Family::states, raw(*clue.thread));
    add(EventKind::wait, Family::states, raw(*clue.thread));
    add(EventKind::syscall, Family::calls, raw(*clue.thread));
    add(EventKind::hit, Family::thread_hits, raw(*clue.thread));
    add(EventKind::sample, Family::samples, raw(*clue.thread));
  }
  if (clue.cpu) {
    add(EventKind::span, Family::turns, *clue.cpu);
    add(EventKind::irq, Family::irqs, *clue.cpu);
    add(EventKind::hit, Family::cpu_hits, *clue.cpu);
  }
  return places;
}

// Names the track of a row that begins at `at`.
Clue with_track(const Recording& recording, Clue clue) {
  struct Table {
    EventKind kind;
    std::string_view rows;  // With the thread, CPU, device and length.
  };
  constexpr std::array kTables{
      Table{EventKind::block, "NULL::BIGINT, NULL::BIGINT, device, dur AS length FROM block_rows"},
      Table{EventKind::irq, "NULL::BIGINT, cpu, '', dur AS length FROM irqs"},
      // An idle or a dying task has no track, so its hit is found on the CPU's.
      Table{EventKind::hit,
            "nullif(nullif(thread_id, 0), 4294967294), cpu, '', 0 AS length FROM event_rows"},
      Table{EventKind::syscall, "thread_id, cpu, '', dur AS length FROM syscall_rows"},
      Table{EventKind::wait, "thread_id, NULL::BIGINT, '', dur AS length FROM wait_rows"},
      Table{EventKind::wait, "thread_id, cpu, '', dur AS length FROM span_rows"},
      Table{EventKind::span, "thread_id, cpu, '', dur AS length FROM span_rows"},
      Table{EventKind::span, "NULL::BIGINT, cpu, '', dur AS length FROM idle_rows"},
      Table{EventKind::sample, "thread_id, NULL::BIGINT, '', dur AS length FROM sample_rows"}};
  Clue best = clue;
  for (const Table& table : kTables) {
    if (clue.kind && clue.kind != table.kind) continue;
    const Result rows = recording.query(
        fmt::format("SELECT {} WHERE ts = {} ORDER BY length = {} DESC, length DESC LIMIT 1",
                    table.rows, clue.at, clue.dur.value_or(-1)));
    if (rows.rows() == 0) continue;
    const bool exact = !clue.dur || rows.integer(0, 3) == *clue.dur;
    if (!exact && (best.thread || best.cpu || best.device) && !clue.kind) continue;
    best = {.at = clue.at, .dur = clue.dur, .kind = clue.kind};
    if (!rows.is_null(0, 0)) best.thread = static_cast<ThreadId>(rows.integer(0, 0));
    if (!rows.is_null(0, 1)) best.cpu = static_cast<std::uint32_t>(rows.integer(0, 1));
    if (!rows.text(0, 2).empty()) best.device = rows.text(0, 2);
    if (exact) break;
  }
  return best;
}

// Greater is better.
auto fit_of(const Item& item, const Clue& clue) {
  const bool begins = item.ts == clue.at && clue.within == 0;
  const bool near = clue.within > 0 && item.dur <= 2 * clue.within;
  return std::tuple(begins && item.dur == clue.dur, begins, near, near ? item.dur : 0,
                    near ? -std::abs(item.ts - clue.at) : 0, item.touches(clue.at, clue.at + 1));
}

}  // namespace

bool is_waiting(const Item& span) {
  return span.shade != raw(State::running) && span.shade != raw(State::unknown);
}

// A wait is at most one sleep and then a queue. Without a trace, nothing lies between two waits
// that follow each other closely, so touching alone does not join them.
std::vector<Item> wait_around(const Lane& states, const Item& span) {
  const auto goes_on = [](const Item& a, const Item& b) {
    return a.end() == b.ts && is_waiting(a) && is_queued(b);
  };
  std::vector<Item> spans{span};
  while (const std::optional<Item> earlier = states.before(spans.back())) {
    if (!goes_on(*earlier, spans.back())) break;
    spans.push_back(*earlier);
  }
  std::reverse(spans.begin(), spans.end());
  while (const std::optional<Item> later = states.after(spans.back())) {
    if (!goes_on(spans.back(), *later)) break;
    spans.push_back(*later);
  }
  return spans;
}

std::optional<Item> item_at(const Lane& lane, Nanos ts) {
  std::optional<Item> found;
  lane.each(ts, ts + 1, [&](const Item& item) { found = item; });
  return found;
}

std::optional<Event> find_event(Index& index, const Recording& recording, const Clue& clue) {
  check_tracks(index.layout(), clue);
  std::vector<Event> places = places_of(index.layout(), clue);
  if (places.empty()) places = places_of(index.layout(), with_track(recording.sibling(), clue));
  std::optional<Event> best;
  for (const Event& place : places) {
    const Lane& lane = index.lane(place.lane);
    lane.each(clue.at - clue.within, clue.at + clue.within + 1, [&](const Item& item) {
      Event event{place.kind, place.lane, item};
      if (place.kind == EventKind::wait) event = as_wait(lane, event);
      if (!best || fit_of(event.item, clue) > fit_of(best->item, clue)) best = event;
    });
    if (best && std::get<0>(fit_of(best->item, clue))) break;
  }
  if (best) return best;
  Clue track = clue;
  track.kind.reset();
  places = places_of(index.layout(), track);
  if (places.empty()) return std::nullopt;
  return Event{EventKind::moment, places[0].lane, {.ts = clue.at}};
}

std::optional<Event> event_beside(Index& index, const Event& event, bool later) {
  Event from = event;
  if (event.kind == EventKind::wait) {
    from.item = later ? Item{.ts = event.item.end()} : Item{.ts = event.item.ts};
  }
  if (event.kind == EventKind::wait || event.kind == EventKind::moment) {
    from.kind = event.lane.family == Family::requests ? EventKind::block : EventKind::span;
  }
  const Lane& lane = index.lane(event.lane);
  const std::optional<Item> item = later ? lane.after(from.item) : lane.before(from.item);
  if (!item) return std::nullopt;
  return Event{from.kind, from.lane, *item};
}

}  // namespace dwell::timeline
