#include "ingest/collector.h"

#include <linux/futex.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "model/frame_names.h"

namespace dwell {
namespace {

// How far one thread's events may lag behind another's.
constexpr Nanos kGrace = 5 * kSecond;
constexpr std::size_t kRoomForStacks = std::size_t{16} << 20;

Nanos scaled(Nanos value, Nanos part, Nanos whole) {
  return static_cast<Nanos>(static_cast<__int128>(value) * part / whole);
}

// Leaves out what lies before `earliest`, and keeps each part within its whole.
void clip(WaitRow& row, Nanos earliest) {
  if (row.ts < earliest) {
    const Nanos rest = std::max<Nanos>(row.ts + row.dur - earliest, 0);
    row.weight = scaled(row.weight, rest, row.dur);
    row.ts = earliest;
    row.dur = rest;
  }
  if (row.runqueue_ns) row.runqueue_ns = std::clamp<Nanos>(*row.runqueue_ns, 0, row.dur);
  row.throttled_ns = std::clamp<Nanos>(row.throttled_ns, 0, row.runqueue_ns.value_or(row.dur));
}

void drop(const WaitRow& row, Thread& thread) {
  const Nanos queued = scaled(row.weight, row.runqueue_ns.value_or(row.throttled_ns), row.dur);
  const Nanos throttled = scaled(row.weight, row.throttled_ns, row.dur);
  thread.dropped[State::throttled] += throttled;
  thread.dropped[State::runnable] += queued - throttled;
  thread.dropped[row.state] += row.weight - queued;
}

bool is_blank(const RawStack& stack) {
  return !stack.registers.get(Reg::ip) && stack.user_addresses.empty() &&
         stack.kernel_addresses.empty() && stack.kernel_function.empty() && stack.named.empty() &&
         stack.placeholder.empty();
}

}  // namespace

Collector::Collector(const PipelineOptions& options, LossLedger& losses)
    : losses_(losses),
      recorded_(options.imported ? std::make_unique<RecordedModules>(options.binary_search())
                                 : nullptr),
      processes_(options.debug.directories, recorded_.get()),
      threads_(processes_, chunk_, options.imported),
      stacks_(processes_, options.unwind),
      imported_(options.imported),
      room_(options.queue_bytes) {}

void Collector::begin(Nanos ts) {
  start_ = ts;
  processes_.begin(ts);
  threads_.begin(ts);
  if (tracer_) tracer_->begin(ts);
  fact("start_monotonic_ns", std::to_string(ts));
  if (imported_) return;
  fact("start_realtime_ns", std::to_string(realtime_now() - (monotonic_now() - ts)));
}

void Collector::fact(std::string_view key, std::string_view value) {
  std::erase_if(chunk_.meta, [&](const MetaRow& row) { return row.key == key; });
  chunk_.meta.push_back({std::string(key), std::string(value)});
  if (recorded_) recorded_->note(key, value);
}

void Collector::on(const Mapping& event) {
  if (!recorded_ || raw(event.pid) >= 0) return processes_.on(event);
  chunk_.kernel_parts.push_back({.start = raw(event.start),
                                 .size = event.size,
                                 .path = valid_utf8(event.path),
                                 .build_id = std::string(event.build_id),
                                 .anchor = raw(event.offset),
                                 .release = recorded_->release(),
                                 .from_this_machine = recorded_->is_from_this_machine()});
}

trace::Sink& Collector::trace() {
  if (!tracer_)
    tracer_.emplace(threads_, locks_, stacks_, chunk_, losses_).begin(start_.value_or(0));
  return *tracer_;
}

void Collector::set_room(std::size_t bytes) {
  room_ = bytes;
  // A trace gives way first, since stacks are few and cannot be done without.
  if (tracer_) tracer_->set_full(chunk_.bytes() + kRoomForStacks > bytes);
}

Nanos Collector::since_start(Nanos ts) const {
  DWELL_CHECK(start_.has_value());
  return ts - *start_;
}

void Collector::advance_to(Nanos ts) { latest_ = std::max(latest_, since_start(ts)); }

void Collector::on(const ThreadStart& event) {
  advance_to(event.ts);
  threads_.on(event);
}

void Collector::on(const ThreadTimes& event) {
  advance_to(event.ts);
  threads_.on(event);
}

Thread* Collector::thread_of(Tid tid) {
  Thread* thread = threads_.find(tid);
  if (thread == nullptr) {
    losses_.add("stacks of a thread whose start was not seen", 1, "record with a lower -F");
  }
  return thread;
}

const UnwoundStack& Collector::stack_of(Thread& thread, const RawStack& raw_stack) {
  if (raw_stack.key != 0 && raw_stack.repeated) {
    return raw_stack.key == thread.remembered_key ? thread.remembered_stack
                                                  : stacks_.build(std::nullopt, {});
  }
  const UnwoundStack& stack = stacks_.build(thread.row.pid, raw_stack);
  if (raw_stack.key != 0) {
    thread.remembered_key = raw_stack.key;
    thread.remembered_stack = stack;
  }
  return stack;
}

bool Collector::has_room() {
  if (imported_ || chunk_.bytes() < room_) return true;
  losses_.add("stacks dropped while naming or writing lagged", 1,
              "record with a lower -F, or to a faster disk with -o");
  return false;
}

void Collector::on(const Sample& event) {
  advance_to(event.ts);
  if (Thread* thread = thread_of(event.tid)) add(event, *thread, chunk_);
}

void Collector::add(const Sample& event, Thread& thread, Chunk& chunk) {
  // Even a stack that is not stored may have to be remembered.
  const UnwoundStack& stack = stack_of(thread, event.stack);
  const bool is_wall = event.event == kWallEvent;
  if (is_wall && event.weight <= 0) return;
  SampleRow row{.ts = std::max(since_start(event.ts), thread.row.start_ts),
                .dur = is_wall ? event.weight : 0,
                .weight = event.weight,
                .thread = thread.row.id,
                .state = event.state,
                .event = std::string(event.event),
                .labels = std::string(event.labels)};
  thread.count(row.state, row.dur, row.ts);
  if (!has_room()) {
    thread.dropped[row.state] += row.dur;
    return;
  }
  chunk.label_bytes += row.labels.size();
  chunk.samples.push_back({std::move(row), chunk.add(stack)});
  if (&chunk == &chunk_) ++samples_;
}

void Collector::on(const Wait& event) {
  advance_to(event.ts + event.dur);
  if (Thread* thread = thread_of(event.tid)) add(event, *thread, chunk_);
}

void Collector::add(const Wait& event, Thread& thread, Chunk& chunk) {
  const UnwoundStack& stack = stack_of(thread, event.stack);
  Chunk::Wait wait{.row = {.ts = since_start(event.ts),
                           .dur = std::max<Nanos>(event.dur, 1),
                           .weight = event.weight,
                           .thread = thread.row.id,
                           .state = event.state,
                           .runqueue_ns = event.runqueue_ns,
                           .throttled_ns = event.throttled_ns,
                           .ended = event.ended}};
  WaitRow& row = wait.row;
  clip(row, thread.row.start_ts);
  if (row.weight <= 0) return;
  thread.count(row.state, row.weight, row.ts + row.dur);
  if (!has_room()) return drop(row, thread);

  wait.stack = chunk.add(stack);
  if (event.syscall) row.syscall = syscall_name(*event.syscall);
  // A thread that is preempted as it releases a lock does not wait for that lock.
  if (event.syscall && is_futex_call(*event.syscall) && row.state == State::sleeping) {
    row.lock = locks_.identify(thread.row.pid, ProcessAddress{event.syscall->first_argument},
                               *start_ + row.ts, chunk_.locks);
    wait.joins = is_join(event, thread.row.pid);
  }
  if (event.waker) add_waker(*event.waker, wait, chunk);
  chunk.waits.push_back(std::move(wait));
  if (&chunk == &chunk_) ++waits_;
}

void Collector::add_waker(const Waker& waker, Chunk::Wait& wait, Chunk& chunk) {
  WaitRow& row = wait.row;
  row.waker_kind = waker.kind;
  std::optional<Pid> pid = waker.pid;
  if (waker.tid && waker.stack.placeholder != frame_names::kOther) {
    row.waker_thread = threads_.id_at(*waker.tid, row.ts + row.dur - row.runqueue_ns.value_or(0));
    if (!pid && row.waker_thread) pid = threads_.find(*waker.tid)->row.pid;
  }
  if (!is_blank(waker.stack)) {
    wait.waker_stack = chunk.add(stacks_.build(pid, waker.stack));
  } else if (waker.tid && !waker.kind) {
    row.waker_kind = WakerKind::thread;
  }
}

// The C library waits for the word that holds the other thread's tid, which the kernel clears. It
// cannot use a private futex for that, as it does for locks.
bool Collector::is_join(const Wait& event, Pid pid) {
  const std::optional<std::uint64_t> operation = event.stack.registers.get(Reg::si);
  const std::optional<std::uint64_t> value = event.stack.registers.get(Reg::dx);
  if (!operation || !value || (*operation & FUTEX_PRIVATE_FLAG) != 0) return false;
  const Thread* other = threads_.find(static_cast<Tid>(*value));
  return other != nullptr && other->row.pid == pid;
}

const std::string& Collector::syscall_name(const Syscall& call) {
  std::string& name = syscall_names_[{call.abi, call.number}];
  if (name.empty()) name = name_of(call);
  return name;
}

PipelineTotals Collector::totals() const {
  return {.threads = threads_.count(),
          .samples = samples_,
          .waits = waits_,
          // An import's other events are derived from its hits.
          .events = !tracer_    ? 0
                    : imported_ ? tracer_->hits()
                                : tracer_->events(),
          .losses = losses_.all()};
}

Chunk Collector::take_chunk() {
  threads_.write_changes();
  if (tracer_) tracer_->sum_up();
  fact("duration_ns", std::to_string(latest_));
  return std::exchange(chunk_, {});
}

void Collector::restate() {
  locks_.restate();
  if (tracer_) tracer_->restate();
}

TraceRows Collector::preview_trace(Nanos ts) {
  TraceRows gathered = std::exchange(chunk_.trace, {});
  if (tracer_) tracer_->preview(ts);
  return std::exchange(chunk_.trace, std::move(gathered));
}

void Collector::forget_the_past() {
  // After a pause, time leaps, and the events from before the leap need a round to come in.
  const Nanos latest = std::exchange(latest_when_last_forgetting_, latest_);
  const Nanos horizon = start_.value_or(0) + latest - kGrace;
  threads_.forget_before(horizon);
  processes_.forget_before(horizon);
}

void Collector::end(Nanos ts) {
  advance_to(ts);
  threads_.end_all(ts);
  if (tracer_) tracer_->end(ts);
  if (const std::optional<Loss> loss = recorded_ ? recorded_->missing() : std::nullopt) on(*loss);
}

}  // namespace dwell
