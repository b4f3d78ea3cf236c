#include "ingest/threads.h"

#include <algorithm>
#include <utility>

#include "model/frame_names.h"
#include "model/stand_ins.h"

namespace dwell {

void Thread::count(State state, Nanos weight, Nanos ts) {
  (state == State::unknown ? unknown_sampled : untotalled) += weight;
  last_seen = std::max(last_seen, ts);
}

void Thread::set_totals(const StateTimes& totals, Nanos ts) {
  for (const State state : kStates) row.times[state] = std::max<Nanos>(totals[state], 0);
  row.times[State::unknown] += std::max<Nanos>(ts - end_ts(), 0);
}

Thread* Threads::find(Tid tid) {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : &found->second;
}

std::optional<ThreadId> Threads::id_at(Tid tid, Nanos ts) {
  const Thread* thread = find(tid);
  if (thread == nullptr) return std::nullopt;
  return ts < thread->row.start_ts && thread->predecessor ? thread->predecessor : thread->row.id;
}

void Threads::on(const ThreadStart& event) {
  const Nanos ts = std::max<Nanos>(event.ts - start_, 0);
  Thread thread{.row = {.id = ThreadId{++count_},
                        .pid = event.pid,
                        .tid = shown_tid(event.tid),
                        .name = std::string(event.name),
                        .start_ts = ts},
                .last_seen = ts};
  processes_.thread_started(event.pid);
  if (Thread* old = find(event.tid)) {
    if (!old->ended) end(*old, std::min(old->last_seen, ts));
    write(*old);
    thread.predecessor = old->row.id;
  }
  threads_.insert_or_assign(event.tid, std::move(thread));
}

void Threads::on(const ThreadName& event) {
  Thread* thread = find(event.tid);
  if (thread == nullptr || thread->row.name == event.name) return;
  thread->row.name = event.name;
  thread->changed = true;
}

void Threads::on(const trace::Identity& event) {
  Thread* thread = find(event.tid);
  if (thread == nullptr || thread->ended) return;
  if (thread->row.pid != event.pid) {
    processes_.thread_started(event.pid);
    processes_.thread_ended(thread->row.pid, start_ + thread->last_seen);
  }
  thread->row.pid = event.pid;
  thread->row.tid = event.known_as;
  thread->changed = true;
}

void Threads::on(const ThreadTimes& event) {
  Thread* thread = find(event.tid);
  if (thread == nullptr || thread->ended) return;
  thread->set_totals(event.totals, event.ts - start_);
  thread->last_seen = std::max(thread->last_seen, thread->end_ts());
  thread->untotalled = 0;
  thread->changed = true;
  if (event.last) end(*thread, thread->end_ts());
}

// Unknown time gets its sample only now, since later totals can still explain a shortfall.
void Threads::sample_unknown_time(const Thread& thread, Nanos tail) {
  const ThreadRow& row = thread.row;
  const Nanos shortfall = row.times[State::unknown] - thread.unknown_sampled;
  add_sample(
      thread,
      {.ts = row.start_ts, .dur = row.times.total(), .weight = shortfall, .state = State::unknown},
      frame_names::kNoStack);

  // Its last totals never came. Samples from that stretch keep their weight.
  const Nanos unsampled = tail - thread.untotalled + std::min<Nanos>(shortfall, 0);
  add_sample(thread,
             {.ts = thread.end_ts(), .dur = tail, .weight = unsampled, .state = State::unknown},
             frame_names::kLost);
}

void Threads::end(Thread& thread, Nanos ts) {
  ThreadRow& row = thread.row;
  const Nanos tail = std::max<Nanos>(ts - thread.end_ts(), 0);
  // A profile that tells of no states has lost no wall time, and gets no samples but its own.
  const bool stateless = imported_ && row.times.total() == row.times[State::unknown];
  if (!stateless) sample_unknown_time(thread, tail);
  row.times[State::unknown] += tail;

  thread.ended = thread.changed = true;
  chunk_.ended_threads.push_back(row.id);
  processes_.thread_ended(row.pid, start_ + thread.end_ts());
}

void Threads::add_sample(const Thread& thread, SampleRow row, std::string_view placeholder) {
  if (row.weight <= 0) return;
  row.thread = thread.row.id;
  chunk_.samples.push_back({row, chunk_.add({.placeholder = std::string(placeholder)})});
}

void Threads::write(Thread& thread) {
  for (const State state : kStates) {
    const Nanos weight = std::exchange(thread.dropped[state], 0);
    const Nanos ts = std::max(thread.last_seen - weight, thread.row.start_ts);
    add_sample(thread, {.ts = ts, .dur = weight, .weight = weight, .state = state},
               frame_names::kLost);
  }
  if (std::exchange(thread.changed, false)) chunk_.threads.push_back(thread.row);
}

void Threads::write_changes() {
  for (auto& [tid, thread] : threads_) write(thread);
}

void Threads::end_all(Nanos ts) {
  for (auto& [tid, thread] : threads_) {
    if (!thread.ended) end(thread, ts - start_);
  }
}

void Threads::forget_before(Nanos ts) {
  for (auto at = threads_.begin(); at != threads_.end();) {
    const bool gone = at->second.ended && start_ + at->second.end_ts() < ts;
    if (gone) write(at->second);
    at = gone ? threads_.erase(at) : std::next(at);
  }
}

}  // namespace dwell
