#include <fmt/core.h>

#include <cstring>

#include "base/json.h"
#include "web/routes/timeline.h"

namespace dwell {
namespace timeline {
namespace {

Clue clue_in(const ApiCall& call) {
  const RequestParameters& given = call.parameters();
  Clue clue{.at = required_time(call, "at"),
            .dur = time_in(call, "dur"),
            .device = given.text("device"),
            .within = std::max<Nanos>(time_in(call, "within").value_or(0), 0)};
  if (const auto id = given.integer("thread", 0, UINT32_MAX)) clue.thread = ThreadId(*id);
  if (const auto cpu = given.integer("cpu", 0, UINT16_MAX)) clue.cpu = *cpu;
  if (given.text("kind")) {
    const std::string kind = given.choice("kind", {kEventKindNames.begin(), kEventKindNames.end()});
    clue.kind = EventKind(std::ranges::find(kEventKindNames, kind) - kEventKindNames.begin());
  }
  return clue;
}

struct Position {
  Event event;
  Nanos cursor = 0;
};

std::optional<Position> moved(const Served& file, const Position& from, std::string_view move) {
  if (move == "next" || move == "previous") {
    const std::optional<Event> event = event_beside(file.index, from.event, move == "next");
    return event ? std::optional(Position{*event, event->item.ts}) : std::nullopt;
  }
  const Details details = file.describer.describe(from.event, from.cursor);
  if (move == "waker") {
    if (!details.waker) return std::nullopt;
    const std::optional<Event> event = event_of(file.index, *details.waker);
    return event ? std::optional(Position{*event, details.waker->ts}) : std::nullopt;
  }
  if (!details.call || !details.thread) return std::nullopt;
  const Item& call = details.call->item;
  return Position{{EventKind::syscall, {Family::calls, raw(*details.thread)}, call},
                  move == "entry" ? call.ts : call.end()};
}

void write_event(JsonWriter& json, const Index& index, const Event& event) {
  const auto& [family, id] = event.lane;
  const Item& item = event.item;
  json.key("event").begin_object().field("kind", kEventKindNames.at(raw(event.kind)));
  json.field("lane", name_of(event.lane)).field("at", item.ts).field("dur", item.dur);
  if (is_of_thread(family)) json.field("thread", id);
  if (is_of_cpu(family)) json.field("cpu", id);
  if (is_of_device(family)) json.field("device", index.layout().devices.at(id).name);
  if (event.kind != EventKind::moment) {
    json.field("shade", shades_of(family).at(item.shade));
    if (has_names(family)) json.field("name", index.name(item.value));
    if (family == Family::requests) json.field("bytes", item.value);
    // An imported file may not say which CPU.
    if (family == Family::states && index.layout().traced && item.value != UINT16_MAX) {
      json.field("on_cpu", item.value);
    }
  }
  json.end_object();
}

void write_call(JsonWriter& json, const Index& index, const CallDetails& call) {
  json.key("call").begin_object().field("name", index.name(call.item.value));
  json.field("ts", call.item.ts).field("dur", call.item.dur).field("ret", call.result);
  if (call.item.shade != 0 && call.result) {
    const char* error = strerrorname_np(static_cast<int>(-*call.result));
    json.field("error", error != nullptr ? error : "interrupted");
  }
  json.field("off_cpu_ns", call.off_cpu_ns).field("clipped", call.clipped);
  json.key("args").begin_array();
  for (const std::uint64_t argument : call.arguments) json.value(fmt::format("{:#x}", argument));
  json.end_array().end_object();
}

void write_stack(JsonWriter& json, std::string_view name, const std::vector<StackFrame>& frames) {
  json.key(name).begin_array();
  for (const StackFrame& frame : frames) {
    json.begin_object().field("name", frame.name).field("source", frame.source);
    json.field("kind", frame.kind).end_object();
  }
  json.end_array();
}

void write_details(JsonWriter& json, const Index& index, const Details& details) {
  if (details.thread) json.field("thread", raw(*details.thread));
  if (details.call) write_call(json, index, *details.call);
  if (const auto& wait = details.wait) {
    json.key("wait").begin_object().field("ts", wait->ts).field("dur", wait->dur);
    json.field("state", dwell::name_of(wait->state)).field("runqueue_ns", wait->runqueue_ns);
    json.field("syscall", wait->syscall).field("lock", wait->lock).field("count", wait->count);
    json.field("ended", wait->ended).end_object();
  }
  if (const auto& waker = details.waker) {
    json.key("waker").begin_object().field("kind", dwell::name_of(waker->kind));
    if (waker->thread) json.field("thread", raw(*waker->thread));
    if (waker->cpu) json.field("cpu", *waker->cpu);
    json.field("ts", waker->ts).end_object();
  }
  write_stack(json.field("stack_of", details.stack_of), "stack", details.stack);
  write_stack(json, "waker_stack", details.waker_stack);
  if (details.queue_ns) json.field("queue_ns", details.queue_ns);
  if (!details.fields.empty()) json.field("fields", details.fields);
  if (details.weight) {
    json.key("sample").begin_object().field("event", details.sample_event);
    json.field("weight", details.weight).end_object();
  }
}

std::string event(ApiCall& call) {
  const Served& file = served(call);
  file.index.note_request();
  const Clue clue = clue_in(call);
  const std::string move =
      call.parameters().choice("move", {"none", "next", "previous", "waker", "entry", "exit"});
  const std::optional<Event> found = find_event(file.index, call.file().recording(), clue);
  std::optional<Position> position;
  if (found) {
    const Nanos cursor = time_in(call, "cursor").value_or(clue.at);
    position = {*found, std::clamp(cursor, found->item.ts, found->item.end())};
    if (move != "none") position = moved(file, *position, move);
  }
  JsonWriter json;
  if (!position) return json.begin_object().key("event").null().end_object().take();
  write_event(json.begin_object().field("cursor", position->cursor), file.index, position->event);
  write_details(json, file.index, file.describer.describe(position->event, position->cursor));
  return json.end_object().take();
}

}  // namespace
}  // namespace timeline

std::vector<Route> timeline_event_routes() {
  return {
      {.name = "timeline/event",
       .description =
           "The event that begins at `at`, or else the one that lasts then. `event` is null if "
           "there is none, or if the move leads nowhere. Otherwise it has the parameters that name "
           "it exactly, its `lane` and its `shade`.\n\n"
           "Where they apply there are also: its `thread`; the `call` at the `cursor`; the `wait` "
           "that it is a part of, or a call's longest, or the one before it; that wait's `waker` "
           "and `waker_stack`; its `stack`, root first, and what that is the `stack_of` (`wait`, "
           "`call`, `sample` or `similar wait`); a request's `queue_ns`; a hit's `fields`; and a "
           "`sample`'s event and weight.",
       .parameters = {{"at", "A time. Without a track, a row must begin exactly then."},
                      {"dur", "Its length, to tell apart events that begin together."},
                      {"kind",
                       "`span`, `wait` (switch-out to switch-in), `syscall`, `irq`, "
                       "`block`, `sample`, `hit`, or `moment` (a time on a track)."},
                      {"thread", "Its `thread_id`."},
                      {"cpu", "Its CPU."},
                      {"device", "Its device."},
                      {"within", "Prefers the longest short event this near `at`, as in a pixel."},
                      {"cursor", "A time within the event; `at` by default."},
                      {"move",
                       "Goes on from there: `next` or `previous` in its lane, to the "
                       "`waker`, or to its call's `entry` or `exit`."}},
       .answer = timeline::event}};
}

}  // namespace dwell
