#include "analysis/timeline/details.h"

#include <fmt/core.h>

#include "analysis/selection.h"

namespace dwell::timeline {
namespace {

constexpr Nanos kLongestInterrupt = 10 * kMillisecond;
constexpr Nanos kFarthestSimilarWait = 2 * kSecond;

// A part of the wait that matters most to the event.
std::optional<Item> waiting_span_of(const Lane& states, const Event& event) {
  std::optional<Item> found;
  if (event.kind == EventKind::syscall) {
    states.each(event.item.ts, event.item.end(), [&](const Item& span) {
      if (is_waiting(span) && (!found || span.dur > found->dur)) found = span;
    });
    return found;
  }
  found = item_at(states, event.item.ts);
  if (!found || !is_waiting(*found)) found = states.before(found.value_or(event.item));
  return found && is_waiting(*found) ? found : std::nullopt;
}

std::optional<std::uint32_t> interrupted_cpu(const Recording& recording, Nanos ts) {
  const Result cpus = recording.query(
      fmt::format("SELECT DISTINCT cpu FROM irqs WHERE ts BETWEEN {0} AND {1} AND dur > {1} - ts",
                  ts - kLongestInterrupt, ts));
  return cpus.rows() == 1 ? std::optional<std::uint32_t>(cpus.integer(0, 0)) : std::nullopt;
}

// By rowid, since long events spoil the ranges of ts by which DuckDB skips row groups.
Result row_of(const Recording& recording, std::string_view columns, std::string_view table,
              const Item& item) {
  return recording.query(
      fmt::format("SELECT {} FROM recording.main.{} WHERE rowid = {}", columns, table, item.other));
}

std::optional<std::int64_t> maybe(const Result& row, std::size_t column) {
  return row.is_null(0, column) ? std::nullopt : std::optional(row.integer(0, column));
}

// Each step along a CPU leads to another thread, and a scan for many costs little more than for
// one.
void read_neighbours(Index& index, const Event& turn) {
  constexpr int kNear = 24;
  constexpr int kFar = 64;
  const Lane& turns = index.lane(turn.lane);
  std::vector<LaneKey> keys;
  bool is_due = false;
  for (const auto step : {&Lane::after, &Lane::before}) {
    std::optional<Item> item = turn.item;
    for (int distance = 0; distance < kFar && (item = (turns.*step)(*item)); ++distance) {
      if (item->shade != raw(Turn::thread)) continue;
      for (const Family family : {Family::states, Family::calls, Family::samples}) {
        keys.push_back({family, item->value});
        is_due = is_due || (distance < kNear && !index.has(keys.back()));
      }
    }
  }
  if (is_due) index.prepare_soon(std::move(keys));
}

}  // namespace

Describer::Describer(const Recording& recording, Index& index)
    : index_(index), recording_(recording.sibling()) {
  apply_selection(recording_, {});
}

Details Describer::describe(const Event& event, Nanos at) {
  const std::lock_guard lock(mutex_);
  const Item& item = event.item;
  Details details;
  const auto take_thread = [&](const Result& row) {
    if (!row.is_null(0, 0)) details.thread = static_cast<ThreadId>(row.integer(0, 0));
  };
  if (event.kind == EventKind::hit) {
    const Result row = row_of(recording_, "thread_id, fields::VARCHAR", "event_rows", item);
    take_thread(row);
    details.fields = row.text(0, 1);
  } else if (event.kind == EventKind::block) {
    const Result row = row_of(recording_, "thread_id, queue_ns", "block_rows", item);
    take_thread(row);
    details.queue_ns = maybe(row, 1);
  } else if (is_of_thread(event.lane.family)) {
    details.thread = static_cast<ThreadId>(event.lane.id);
    describe_thread(event, at, details);
  } else if (event.kind == EventKind::span &&
             (item.shade == raw(Turn::thread) || item.shade == raw(Turn::idle))) {
    if (item.shade == raw(Turn::thread)) details.thread = static_cast<ThreadId>(item.value);
    if (!details.thread) take_thread(row_of(recording_, "last_thread_id", "idle_rows", item));
    if (!details.thread) return details;
    const LaneKey states{Family::states, raw(*details.thread)};
    if (const std::optional<Item> span = item_at(index_.lane(states), item.ts)) {
      describe_thread({EventKind::span, states, *span}, at, details);
    }
    read_neighbours(index_, event);
  }
  return details;
}

void Describer::describe_thread(const Event& event, Nanos at, Details& details) {
  const Item& item = event.item;
  const auto lane = [&](Family family) -> const Lane& {
    return index_.lane({family, event.lane.id});
  };
  const bool is_span = event.kind == EventKind::span || event.kind == EventKind::wait;
  const bool waits = is_span && is_waiting(item);
  at = std::clamp(at, item.ts, std::max(item.ts, item.end() - 1));
  if (event.kind == EventKind::syscall) {
    add_call(item, details);
  } else if (const std::optional<Item> call = item_at(lane(Family::calls), at)) {
    add_call(*call, details);
  }
  if (const std::optional<Item> span = waiting_span_of(lane(Family::states), event)) {
    add_wait(wait_around(lane(Family::states), *span), waits || event.kind == EventKind::syscall,
             details);
  }
  if (event.kind == EventKind::sample) return add_sample(item, details);
  const bool runs = is_span && item.shade == raw(State::running);
  // A call that a running span begins in is the end of the wait before it.
  if (details.stack.empty() && details.call && (!runs || at > item.ts)) add_call_stack(details);
  if (details.stack.empty() && details.wait && (waits || event.kind == EventKind::syscall)) {
    add_similar_stack(details);
  }
  if (!details.stack.empty() || !runs) return;
  std::optional<Item> nearest;
  lane(Family::samples).each(item.ts, item.end(), [&](const Item& sample) {
    if (!nearest || std::abs(sample.ts - at) < std::abs(nearest->ts - at)) nearest = sample;
  });
  if (nearest) add_sample(*nearest, details);
}

void Describer::add_call(const Item& call, Details& details) {
  const Result row = row_of(recording_, "ret, off_cpu_ns, clipped, args_id", "syscall_rows", call);
  details.call = {call, {}, maybe(row, 0), row.integer(0, 1), row.boolean(0, 2)};
  const Result arguments = recording_.query(
      fmt::format("SELECT arg0, arg1, arg2, arg3, arg4, arg5 FROM syscall_args WHERE args_id = {}",
                  row.integer(0, 3)));
  for (std::size_t i = 0; arguments.rows() > 0 && i < arguments.columns(); ++i) {
    details.call->arguments.push_back(arguments.integer(0, i));
  }
}

void Describer::add_wait(const std::vector<Item>& spans, bool with_stack, Details& details) {
  const Item& first = spans.front();
  const auto state = static_cast<State>(first.shade);
  const Nanos dur = spans.back().end() - first.ts;
  WaitDetails& wait = details.wait.emplace(
      WaitDetails{first.ts, dur, state <= State::throttled ? dur : dur - first.dur, state});
  if (first.detail > 0 && state > State::throttled) {
    WakerDetails& waker =
        details.waker.emplace(WakerDetails{static_cast<WakerKind>(first.detail - 1), first.end()});
    if (first.other != 0) waker.thread = static_cast<ThreadId>(first.other - 1);
    if (!waker.thread && waker.kind != WakerKind::thread && index_.layout().has_irqs) {
      waker.cpu = interrupted_cpu(recording_, waker.ts);
    }
  }
  const Result row = recording_.query(
      fmt::format("SELECT path_id, waker_path_id, weight / greatest(dur, 1), syscall, ended, "
                  "lock_id FROM wait_rows WHERE ts = {} AND thread_id = {}",
                  first.ts, raw(details.thread.value_or(ThreadId{}))));
  if (row.rows() == 0) return;
  wait.count = row.real(0, 2);
  wait.syscall = row.text(0, 3);
  wait.ended = row.boolean(0, 4);
  if (const std::optional<std::int64_t> lock = maybe(row, 5)) {
    const Result name = recording_.query(fmt::format(
        "SELECT coalesce(name, printf('0x%x', address)) FROM locks WHERE lock_id = {}", *lock));
    if (name.rows() > 0) wait.lock = name.text(0, 0);
  }
  if (!row.is_null(0, 1)) details.waker_stack = stack(row.integer(0, 1));
  if (!with_stack) return;
  details.stack = stack(row.integer(0, 0));
  details.stack_of = "wait";
}

void Describer::add_sample(const Item& sample, Details& details) {
  const Result row = row_of(recording_, "path_id, event, weight", "sample_rows", sample);
  details.stack = stack(row.integer(0, 0));
  details.stack_of = "sample";
  details.sample_event = row.text(0, 1);
  details.weight = row.integer(0, 2);
}

void Describer::add_call_stack(Details& details) {
  if (!details.call || !details.thread) return;
  const Result row = recording_.query(
      fmt::format("SELECT path_id FROM syscall_stacks WHERE ts = {} AND thread_id = {}",
                  details.call->item.ts, raw(*details.thread)));
  if (row.rows() == 0) return;
  details.stack = stack(row.integer(0, 0));
  details.stack_of = "call";
}

// Most short waits were not sampled. As in `why`, the nearest that ended alike speaks for one.
void Describer::add_similar_stack(Details& details) {
  if (!details.wait || !details.thread) return;
  const std::string call(details.call ? index_.name(details.call->item.value) : "");
  const Result row =
      recording_.query(fmt::format(R"(
          SELECT path_id FROM wait_rows
          WHERE ts BETWEEN {0} - {1} AND {0} + {1} AND thread_id = {2} AND state = $1
            AND coalesce(syscall, '') = $2 AND coalesce(waker_kind, '') = $3
          ORDER BY abs(ts - {0}) LIMIT 1)",
                                   details.wait->ts, kFarthestSimilarWait, raw(*details.thread)),
                       {std::string(name_of(details.wait->state)), call,
                        std::string(details.waker ? name_of(details.waker->kind) : "")});
  if (row.rows() == 0) return;
  details.stack = stack(row.integer(0, 0));
  details.stack_of = "similar wait";
}

const std::vector<StackFrame>& Describer::stack(std::int64_t path) {
  if (const auto found = stacks_.find(path); found != stacks_.end()) return found->second;
  const Result paths =
      recording_.query(fmt::format("SELECT locations FROM paths WHERE path_id = {}", path));
  if (paths.rows() == 0) return stacks_[path];
  const std::vector<std::int64_t> locations = paths.integers(0, 0);
  std::string missing;
  for (const std::int64_t location : locations) {
    if (frames_.try_emplace(location).second) missing += "," + std::to_string(location);
  }
  if (!missing.empty()) {
    const Result rows = recording_.query(fmt::format(
        "SELECT location_id, name, source, kind FROM frame_kinds WHERE location_id IN ({}) "
        "ORDER BY depth",
        missing.substr(1)));
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      frames_[rows.integer(row, 0)].push_back({std::string(rows.text(row, 1)),
                                               std::string(rows.text(row, 2)),
                                               std::string(rows.text(row, 3))});
    }
  }
  std::vector<StackFrame> frames;
  for (const std::int64_t location : locations) {
    frames.insert(frames.end(), frames_[location].begin(), frames_[location].end());
  }
  return stacks_[path] = std::move(frames);
}

std::optional<Event> event_of(Index& index, const WakerDetails& waker) {
  if (!waker.thread && !waker.cpu) return std::nullopt;
  const LaneKey key = waker.thread ? LaneKey{Family::states, raw(*waker.thread)}
                                   : LaneKey{Family::irqs, waker.cpu.value_or(0)};
  // A waker may leave its CPU in the same nanosecond.
  for (const Nanos ts : {waker.ts, waker.ts - 1}) {
    const std::optional<Item> item = item_at(index.lane(key), ts);
    if (!item || (waker.thread && is_waiting(*item))) continue;
    return Event{waker.thread ? EventKind::span : EventKind::irq, key, *item};
  }
  return Event{EventKind::moment, key, {.ts = waker.ts}};
}

}  // namespace dwell::timeline
