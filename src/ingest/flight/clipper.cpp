#include "ingest/flight/clipper.h"

#include <algorithm>
#include <utility>

#include "model/frame_names.h"

namespace dwell::flight {

Clipper::Clipper(const Excerpt& excerpt)
    : from_(excerpt.from), to_(excerpt.to), lives_(lives_in(excerpt)) {
  for (const auto& [id, life] : lives_) {
    out_.threads.push_back(life.row);
    if (life.unknown_without_sample <= 0) continue;
    out_.samples.push_back({{life.row.start_ts, life.row.times.total(), life.unknown_without_sample,
                             id, State::unknown},
                            out_.add({.placeholder = std::string(frame_names::kNoStack)})});
  }
  for (const CallNameRow& row : excerpt.lasting.call_names) call_names_[row.id] = &row;
  out_.trace.event_names = excerpt.lasting.event_names;
  out_.trace.devices = excerpt.lasting.devices;

  std::vector<AffinityRow> affinities = excerpt.lasting.affinities;
  for (const auto& chunk : excerpt.chunks) {
    for (const Chunk::Lock& lock : chunk->locks) locks_.try_emplace(lock.row.id, &lock);
    const std::vector<AffinityRow>& more = chunk->trace.affinities;
    affinities.insert(affinities.end(), more.begin(), more.end());
  }
  add_affinities(affinities);
}

template <class Row>
std::optional<Clipper::Trim> Clipper::clip(Row& row) const {
  const Nanos end = row.ts + row.dur;
  if (!inside(row.ts) && overlap(row.ts, row.dur, from_, to_) == 0) return std::nullopt;
  const Trim trim{std::max<Nanos>(from_ - row.ts, 0), std::max<Nanos>(end - to_, 0), row.dur};
  row.ts += trim.before - from_;
  row.dur -= trim.before + trim.after;
  if constexpr (requires { row.weight; }) {
    if (row.dur < trim.whole) row.weight = share_of(row.weight, row.dur, trim.whole);
    if (row.weight <= 0) return std::nullopt;
  }
  return trim;
}

template <class Row>
void Clipper::add_clipped(const std::vector<Row>& rows, std::vector<Row>& out) const {
  for (Row row : rows) {
    if (clip(row)) out.push_back(std::move(row));
  }
}

StackIndex Clipper::use(StackIndex stack) {
  std::optional<StackIndex>& copy = copied_stacks_[raw(stack)];
  if (!copy) copy = out_.add((*stacks_)[raw(stack)]);
  return *copy;
}

LockId Clipper::use(LockId lock) {
  const auto found = locks_.find(lock);
  if (found == locks_.end()) return {};
  if (found->second != nullptr) out_.locks.push_back(*std::exchange(found->second, nullptr));
  return lock;
}

CallNameId Clipper::use(CallNameId name) {
  const CallNameRow* row = std::exchange(call_names_[name], nullptr);
  if (row != nullptr) out_.trace.call_names.push_back(*row);
  return name;
}

void Clipper::add(const Chunk& chunk) {
  stacks_ = &chunk.stacks;
  copied_stacks_.assign(chunk.stacks.size(), std::nullopt);
  for (Chunk::Sample sample : chunk.samples) {
    if (!lives_.contains(sample.row.thread) || !clip(sample.row)) continue;
    out_.samples.push_back({sample.row, use(sample.stack)});
  }
  for (const Chunk::Wait& wait : chunk.waits) add_wait(wait);
  add_calls(chunk);
  add_wakes(chunk.trace.futex_wakes);
  add_scheduling(chunk.trace);
  add_machine(chunk.trace);
}

void Clipper::add_wait(Chunk::Wait wait) {
  WaitRow& row = wait.row;
  const Nanos queued = row.runqueue_ns.value_or(0);
  const Nanos woken = row.ts + row.dur - queued;
  const std::optional<Trim> trim = clip(row);
  if (!trim || !lives_.contains(row.thread)) return;
  if (row.runqueue_ns) row.runqueue_ns = overlap(woken, queued, from_, to_);
  row.throttled_ns = overlap(woken, row.throttled_ns, from_, to_);
  if (trim->after > 0) row.ended = false;
  if (woken > to_) {
    row.waker_kind.reset();
    row.waker_thread.reset();
    wait.waker_stack.reset();
  }
  if (row.waker_thread && !lives_.contains(*row.waker_thread)) row.waker_thread.reset();
  if (row.lock && use(*row.lock) == LockId{}) row.lock.reset();
  wait.stack = use(wait.stack);
  if (wait.waker_stack) wait.waker_stack = use(*wait.waker_stack);
  out_.waits.push_back(std::move(wait));
}

void Clipper::add_calls(const Chunk& chunk) {
  struct Arguments {
    const ArgumentsRow* row;
    ArgumentsId copy{};
  };
  std::unordered_map<ArgumentsId, Arguments> arguments;
  for (const ArgumentsRow& row : chunk.trace.arguments) arguments[row.id] = {&row};
  for (CallRow call : chunk.trace.calls) {
    const std::optional<Trim> trim = clip(call);
    if (!trim || !lives_.contains(call.thread)) continue;
    if (call.dur < trim->whole) {
      call.clipped = true;
      call.off_cpu_ns = share_of(call.off_cpu_ns, call.dur, trim->whole);
    }
    if (trim->after > 0) call.returned = false;
    Arguments& used = arguments.at(call.arguments);
    if (used.copy == ArgumentsId{}) {
      used.copy = ArgumentsId{++argument_rows_};
      out_.trace.arguments.push_back({used.copy, used.row->values});
    }
    call.arguments = used.copy;
    call.lock = use(call.lock);
    call.name = use(call.name);
    out_.trace.calls.push_back(call);
  }
  for (std::size_t i = 0; i < chunk.call_stacks.size(); ++i) {
    CallStackRow row = chunk.trace.call_stacks[i];
    const std::optional<Trim> trim = clip(row);
    if (!trim || !lives_.contains(row.thread)) continue;
    if (trim->after > 0) row.result.reset();
    row.name = use(row.name);
    out_.trace.call_stacks.push_back(row);
    out_.call_stacks.push_back(use(chunk.call_stacks[i]));
  }
}

// Ids rise in the order of the rows, and a parent comes before its children.
void Clipper::add_wakes(const std::vector<FutexWakeRow>& wakes) {
  for (FutexWakeRow wake : wakes) {
    if (!inside(wake.ts) || !lives_.contains(wake.woken)) continue;
    if (wake_ids_.empty()) first_wake_ = wake.id;
    const std::uint32_t parent = raw(wake.parent) - raw(first_wake_);
    wake.parent = parent < wake_ids_.size() ? wake_ids_[parent] : WakeId{};
    wake_ids_.resize(raw(wake.id) - raw(first_wake_) + 1);
    wake.id = wake_ids_.back() = WakeId{++wakes_};
    wake.ts -= from_;
    wake.wait_ts = std::max<Nanos>(wake.wait_ts - from_, 0);
    wake.run_ts =
        wake.run_ts && *wake.run_ts < to_ ? std::optional(*wake.run_ts - from_) : std::nullopt;
    wake.waker = known(wake.waker);
    wake.lock = use(wake.lock);
    out_.trace.futex_wakes.push_back(wake);
  }
}

// Of those from before the start, each thread's last one holds.
void Clipper::add_affinities(const std::vector<AffinityRow>& rows) {
  std::map<std::pair<Nanos, ThreadId>, const AffinityRow*> latest;
  for (const AffinityRow& row : rows) {
    if (row.ts >= to_ || !lives_.contains(row.thread)) continue;
    latest[{std::max<Nanos>(row.ts - from_, 0), row.thread}] = &row;
  }
  for (const auto& [key, row] : latest) {
    out_.trace.affinities.push_back({key.first, row->thread, row->cpus});
  }
}

void Clipper::add_scheduling(const TraceRows& rows) {
  for (SpanRow span : rows.spans) {
    const std::optional<Trim> trim = clip(span);
    if (!trim || !lives_.contains(span.thread)) continue;
    if (trim->after > 0) span.waker_kind.reset();
    span.waker = span.waker_kind ? known(span.waker) : ThreadId{};
    out_.trace.spans.push_back(span);
  }
  for (IdleRow gap : rows.idle) {
    const std::optional<Trim> trim = clip(gap);
    if (!trim) continue;
    gap.last_thread = known(gap.last_thread);
    gap.last_call = use(gap.last_call);
    gap.next_thread = trim->after > 0 ? ThreadId{} : known(gap.next_thread);
    gap.next_call = trim->after > 0 ? CallNameId{} : use(gap.next_call);
    out_.trace.idle.push_back(gap);
  }
}

void Clipper::add_machine(const TraceRows& rows) {
  add_clipped(rows.busy, out_.trace.busy);
  add_clipped(rows.interrupts, out_.trace.interrupts);
  add_clipped(rows.gaps, out_.trace.gaps);
  for (BlockRow request : rows.requests) {
    // As in any trace, a request counts only once it has completed.
    const std::optional<Trim> trim = clip(request);
    if (!trim || trim->after > 0) continue;
    request.thread = known(request.thread);
    out_.trace.requests.push_back(std::move(request));
  }
  for (const HitRow& hit : rows.hits) {
    if (!inside(hit.ts)) continue;
    out_.trace.add_hit(hit.ts - from_, hit.cpu, known(hit.thread), hit.name, rows.fields_of(hit));
  }
}

}  // namespace dwell::flight
