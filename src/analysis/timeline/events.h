// Finding one event: from a link, a click, or the event beside it.
#pragma once

#include <optional>
#include <string>

#include "analysis/timeline/index.h"

namespace dwell::timeline {

// A `wait` is all the spans from a switch-out to the next switch-in. A `moment` is a place on a
// track where nothing was recorded.
enum class EventKind : std::uint8_t { span, wait, syscall, irq, block, sample, hit, moment };
inline constexpr std::array<std::string_view, 8> kEventKindNames{
    "span", "wait", "syscall", "irq", "block", "sample", "hit", "moment"};

struct Event {
  EventKind kind = EventKind::moment;
  LaneKey lane;
  Item item;  // Of a wait, its first span with the length of all.
};

// As much as is known of an event.
struct Clue {
  Nanos at = 0;
  std::optional<Nanos> dur;
  std::optional<EventKind> kind;
  std::optional<ThreadId> thread;
  std::optional<std::uint32_t> cpu;
  std::optional<std::string> device;
  Nanos within = 0;  // Prefers the longest event that lies this near `at`, as in one pixel.
};

// The event that begins at `at`, or else the one that lasts then. Nothing if no track is given and
// no event begins there. Throws Error if the track does not exist. It only takes a sibling of the
// recording, so threads may share that.
std::optional<Event> find_event(Index& index, const Recording& recording, const Clue& clue);

// The next or the previous one in its lane.
std::optional<Event> event_beside(Index& index, const Event& event, bool later);

// The item that lasts at `ts`; of several, the last to begin.
std::optional<Item> item_at(const Lane& lane, Nanos ts);

bool is_waiting(const Item& span);
// The spans of the wait that this one is a part of.
std::vector<Item> wait_around(const Lane& states, const Item& span);

}  // namespace dwell::timeline
