// The events that only an imported trace has. Its reader has judged them, so none is doubted here.
#include <algorithm>

#include "ingest/trace/tracer.h"

namespace dwell {

void Tracer::handle(const trace::StateChange& event, Place& place) {
  TracedThread* thread = find(event.tid, place);
  if (thread == nullptr) return;
  const Nanos ts = std::max(place.now, thread->since);
  const bool had_cpu = thread->state == State::running;
  thread->state = event.was;
  thread->woken_early.reset();
  if (had_cpu) thread->left_cpu = event.was == State::running ? ts : thread->since;
  if (!event.state) return forget(*thread, ts, event.cuts_call);
  if (event.cuts_call) calls_.abandon(*thread, ts, true);

  // Part of the wake-up itself, which picks a CPU after it is announced.
  const bool is_placement =
      ts == thread->since && event.was == State::runnable && event.state == State::runnable;
  if (is_placement && thread->wake && thread->wake->target_cpu)
    thread->wake->target_cpu = place.number;
  if (event.was != State::running) thread->off_cpu_ns += ts - thread->since;
  if (*event.state == State::running) {
    spans_.run(*thread, ts, place.number);
    FutexMatcher::runs(*thread, ts);
  } else {
    spans_.change(*thread, ts, *event.state);
  }
  thread->cpu = place.number;
}

void Tracer::handle(const trace::Handover& event, Place& place) {
  cpus_.handed_over(place.number, place.now, {event.prev == trace::kIdle, find(event.prev, place)},
                    {event.next == trace::kIdle, find(event.next, place)},
                    event.prev != trace::kOther);
}

void Tracer::handle(const trace::Outage& event, Place& place) {
  const Nanos since = std::clamp<Nanos>(event.since - start_, 0, place.now);
  chunk_.trace.gaps.push_back({since, place.now - since, place.number});
  cpus_.lost(place.number, since);
}

void Tracer::handle(const trace::Identity& event, Place& place) {
  threads_.on(event);
  if (TracedThread* thread = find(event.tid, place)) thread->pid = event.pid;
}

}  // namespace dwell
