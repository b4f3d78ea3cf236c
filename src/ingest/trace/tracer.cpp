#include "ingest/trace/tracer.h"

#include <fmt/core.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <utility>

#include "model/stand_ins.h"

namespace dwell {

Tracer::Tracer(Threads& threads, Locks& locks, StackBuilder& stacks, Chunk& chunk,
               LossLedger& losses)
    : threads_(threads),
      stacks_(stacks),
      chunk_(chunk),
      losses_(losses),
      futexes_(chunk.trace),
      calls_(chunk.trace, futexes_,
             [this, &locks](Pid pid, ProcessAddress address, Nanos ts) {
               return locks.identify(pid, address, start_ + ts, chunk_.locks);
             }),
      spans_(chunk.trace),
      cpus_(chunk.trace) {}

Tracer::Place& Tracer::place_of(std::uint32_t cpu) {
  if (cpu == trace::kNoCpu) return nowhere_;
  while (cpu >= places_.size()) places_.push_back({static_cast<Cpu>(places_.size())});
  return places_[cpu];
}

void Tracer::on(const trace::Event& event) {
  Place& place = place_of(event.cpu);
  if (full_) {
    place.dropped = true;
    ++dropped_;
    return;
  }
  ++events_;
  place.now = std::max<Nanos>(event.ts - start_, 0);
  if (std::exchange(place.dropped, false)) handle(trace::Gap{}, place);
  std::visit([&](const auto& body) { handle(body, place); }, event.body);
  if (!std::holds_alternative<trace::Wakeup>(event.body)) place.last_woken = {};
  place.previous = std::max(place.previous, place.now);
}

// Null for the idle task, other tasks, and a thread that has ended or has not been introduced.
TracedThread* Tracer::find(Tid tid, const Place& place) {
  if (tid <= trace::kIdle) return nullptr;
  if (place.running != nullptr && place.running->tid == tid) return place.running;
  const auto known = traced_.find(tid);
  if (known != traced_.end()) return &known->second;
  const Thread* thread = threads_.find(tid);
  if (thread == nullptr || place.now < thread->row.start_ts ||
      (thread->ended && place.now >= thread->end_ts())) {
    return nullptr;
  }
  const ThreadRow& row = thread->row;
  return &(traced_[tid] = {.id = row.id,
                           .pid = row.pid,
                           .tid = tid,
                           .since = row.start_ts,
                           .cpu = place.number,
                           .left_cpu = row.start_ts});
}

ThreadId Tracer::id_of(Tid tid, Nanos ts) { return threads_.id_at(tid, ts).value_or(ThreadId{}); }

void Tracer::forget(TracedThread& thread, Nanos ts, bool clipped) {
  calls_.abandon(thread, ts, clipped);
  spans_.change(thread, ts, State::unknown);
  for (Place& place : places_) {
    if (place.running == &thread) place.running = nullptr;
  }
  traced_.erase(Tid{thread.tid});
}

// The thread that was thought to run here left unseen, at `ts` at the earliest.
void Tracer::vacate(Place& place, Nanos ts) {
  TracedThread* thread = std::exchange(place.running, nullptr);
  if (thread != nullptr && thread->state == State::running && thread->cpu == place.number) {
    spans_.leave_cpu(*thread, ts, State::unknown);
  }
}

void Tracer::handle(const trace::Switch& event, Place& place) {
  TracedThread* prev = find(event.prev, place);
  // The last switch of a main thread whose tid an exec has since given to another.
  if (prev != nullptr && prev->state == State::running && prev->cpu != place.number &&
      !event.prev_state && event.prev != event.next) {
    prev = nullptr;
  }
  TracedThread* next = find(event.next, place);
  if (place.running != prev) vacate(place, place.previous);
  cpus_.switched(place.number, place.now, {event.prev == trace::kIdle, prev},
                 {event.next == trace::kIdle, next});
  if (prev != nullptr && prev != next) {
    if (event.prev_state) {
      spans_.leave_cpu(*prev, place.now, *event.prev_state);
      prev->cpu = place.number;
    } else {
      forget(*prev, place.now, false);
    }
  }
  place.running = next;
  if (next == nullptr) return;
  spans_.run(*next, place.now, place.number);
  FutexMatcher::runs(*next, place.now);
}

void Tracer::handle(const trace::Found& event, Place& place) {
  const Thread* begun = threads_.find(event.tid);
  if (begun == nullptr) return;
  const Nanos start = begun->row.start_ts;
  const auto known = traced_.find(event.tid);
  if (known != traced_.end()) {
    if (known->second.id == begun->row.id) return;  // It has switched already.
    forget(known->second, start, false);
  }
  TracedThread* thread = find(event.tid, {.now = start});
  if (thread == nullptr) return;
  thread->state = event.state;
  thread->cpu = static_cast<Cpu>(event.cpu);
  if (event.state != State::running) return;
  Place& where = event.cpu == place.number ? place : place_of(event.cpu);
  // A thread that calls exec goes on under the main thread's tid.
  if (TracedThread* before = where.running; before != nullptr && before->pid == thread->pid &&
                                            event.tid == main_thread_of(thread->pid) &&
                                            &where == &place) {
    forget(*before, start, false);
  }
  vacate(where, start);
  where.running = thread;
}

void Tracer::handle(const trace::Wakeup& event, Place& place) {
  TracedThread* woken = find(event.woken, place);
  place.last_woken = event.woken;
  if (woken == nullptr) return;
  TracedThread* waker = find(event.current, place);
  if (event.kind == WakerKind::thread) {
    futexes_.woke(waker, *woken, place.now, static_cast<Cpu>(event.target_cpu));
  } else if (event.kind != WakerKind::network || waker == nullptr || !waker->in_call ||
             !waker->call_sends) {
    waker = nullptr;
  }
  spans_.wake(*woken, place.now, event, waker != woken ? waker : nullptr);
}

void Tracer::handle(const trace::Migration& event, Place& place) {
  TracedThread* thread = find(event.tid, place);
  if (thread == nullptr) return;
  const auto cpu = static_cast<Cpu>(event.to_cpu);
  // Part of the wake-up itself, which picks a CPU after it is announced.
  const bool is_placement = place.last_woken == event.tid;
  spans_.migrate(*thread, is_placement ? thread->since : place.now, cpu);
  if (is_placement && thread->wake) thread->wake->target_cpu = cpu;
}

void Tracer::handle(const trace::Affinity& event, Place& place) {
  if (TracedThread* thread = find(event.tid, place)) {
    spans_.set_affinity(*thread, place.now, event.mask);
  }
}

void Tracer::handle(const trace::SyscallEnter& event, Place& place) {
  if (TracedThread* thread = find(event.tid, place)) calls_.enter(*thread, event, place.now);
}

void Tracer::handle(const trace::SyscallExit& event, Place& place) {
  if (TracedThread* thread = find(event.tid, place)) calls_.exit(*thread, event.result, place.now);
}

void Tracer::handle(const trace::Interrupt& event, Place& place) {
  const Nanos dur = std::min(event.dur, place.now);
  chunk_.trace.interrupts.push_back({place.now - dur, dur, place.number,
                                     event.kind == trace::InterruptKind::soft,
                                     std::string(event.name)});
}

void Tracer::handle(const trace::BlockRequest& event, Place& place) {
  std::string& device = device_names_[event.device];
  if (device.empty()) device = fmt::format("{}:{}", major(event.device), minor(event.device));
  const Nanos dur = std::min(event.dur, place.now);
  const Nanos ts = place.now - dur;
  chunk_.trace.requests.push_back(
      {ts, dur, event.queue_ns, device, std::string(event.op), event.bytes, id_of(event.tid, ts)});
}

void Tracer::handle(const trace::Gap& /*event*/, Place& place) {
  chunk_.trace.gaps.push_back({place.previous, place.now - place.previous, place.number});
  cpus_.lost(place.number, place.previous);
  vacate(place, place.previous);
  // Any thread that was last on this CPU may have come and gone meanwhile.
  for (auto& [tid, thread] : traced_) {
    if (thread.cpu != place.number) continue;
    calls_.abandon(thread, std::max(place.previous, thread.since), true);
    spans_.change(thread, place.previous, State::unknown);
    thread.woken_early.reset();
  }
}

void Tracer::on(const trace::CallStack& event) {
  const Thread* thread = threads_.find(event.tid);
  if (thread == nullptr || full_) return;
  chunk_.trace.call_stacks.push_back({event.ts - start_, event.dur, event.weight, thread->row.id,
                                      calls_.name_id(event.syscall.abi, event.syscall.number),
                                      event.result});
  chunk_.call_stacks.push_back(chunk_.add(stacks_.build(thread->row.pid, event.stack)));
}

void Tracer::on(const trace::Hit& event) {
  ++(full_ ? dropped_ : events_);
  const Nanos ts = event.ts - start_;
  if (full_ || ts < 0) return;
  const ThreadId thread = event.tid == trace::kIdle ? kIdleTask
                          : event.tid == kDyingTid  ? kDyingTask
                                                    : id_of(event.tid, ts);
  ++hits_;
  event_key_.assign(event.subsystem).append(1, '\0').append(event.name);
  const auto [name, is_new] =
      event_names_.try_emplace(event_key_, static_cast<EventNameId>(event_names_.size() + 1));
  if (is_new) {
    chunk_.trace.event_names.push_back(
        {name->second, std::string(event.subsystem), std::string(event.name)});
  }
  chunk_.trace.add_hit(ts, static_cast<Cpu>(event.cpu), thread, name->second, event.fields);
}

void Tracer::on(const trace::Device& event) {
  if (!device_names_.try_emplace(event.number, event.name).second) return;
  chunk_.trace.devices.push_back({std::string(event.name), std::string(event.blind_because)});
}

void Tracer::end(Nanos ts) {
  const Nanos now = ts - start_;
  for (Place& place : places_) {
    place.now = now;
    if (place.dropped) handle(trace::Gap{}, place);
  }
  while (!traced_.empty()) {
    TracedThread& thread = traced_.begin()->second;
    forget(thread, end_of(thread, now), true);
  }
  cpus_.end(now);
}

Nanos Tracer::end_of(const TracedThread& thread, Nanos now) {
  const Thread* known = threads_.find(thread.tid);
  const bool has_end = known != nullptr && known->ended && known->row.id == thread.id;
  return has_end ? std::min(now, known->end_ts()) : now;
}

void Tracer::preview(Nanos ts) {
  for (const auto& entry : traced_) {
    TracedThread copy = entry.second;
    const Nanos end = end_of(copy, ts - start_);
    calls_.abandon(copy, end, true);
    spans_.change(copy, end, State::unknown);
  }
  CpuTracker(cpus_).end(ts - start_);
}

void Tracer::restate() {
  calls_.forget_arguments();
  for (auto& entry : traced_) calls_.restate(entry.second);
}

void Tracer::sum_up() {
  chunk_.meta.push_back({"trace_events", std::to_string(events_)});
  if (cpus_.count() > 0) chunk_.meta.push_back({"cpus", std::to_string(cpus_.count())});
  if (const std::uint64_t count = std::exchange(dropped_, 0)) {
    losses_.add("trace events dropped while writing lagged", count,
                "trace fewer processes or for less time, or to a faster disk with -o");
  }
  if (const std::uint64_t count = futexes_.take_mismatches()) {
    losses_.add("threads that a futex wake counted and the trace does not show", count,
                "record the other processes that share the futex too");
  }
}

}  // namespace dwell
