#include "ingest/trace/spans.h"

#include <algorithm>
#include <utility>

namespace dwell {
namespace {

constexpr Nanos kEarliestWakeup = 20 * kMicrosecond;

bool is_queued(State state) { return state == State::runnable || state == State::throttled; }
bool is_asleep(State state) { return state != State::running && !is_queued(state); }

}  // namespace

void SpanTracker::change(TracedThread& thread, Nanos ts, State state) {
  if (ts > thread.since) {
    rows_.spans.push_back({.ts = thread.since,
                           .dur = ts - thread.since,
                           .thread = thread.id,
                           .cpu = thread.cpu,
                           .state = thread.state});
    thread.since = ts;
  }
  thread.state = state;
}

void SpanTracker::run(TracedThread& thread, Nanos ts, Cpu cpu) {
  if (thread.state == State::running) {
    if (thread.cpu == cpu) return;
    thread.state = State::unknown;  // It left another CPU unseen, at some time since.
    thread.left_cpu = thread.since;
  }
  // A wake-up that came just before its switch-out: it never slept.
  const std::optional<Nanos> early = std::exchange(thread.woken_early, std::nullopt);
  if (early && thread.since - *early <= kEarliestWakeup && is_asleep(thread.state)) {
    thread.state = State::runnable;
  }
  change(thread, ts, State::running);
  thread.cpu = cpu;
  if (!thread.in_call) return;
  thread.call.off_cpu_ns += ts - thread.left_cpu;
  thread.call.moved |= cpu != thread.call.cpu;
}

void SpanTracker::leave_cpu(TracedThread& thread, Nanos ts, State state) {
  if (thread.state != State::running) thread.state = State::unknown;  // It came on unseen.
  change(thread, ts, state);
  thread.left_cpu = ts;
}

void SpanTracker::wake(TracedThread& thread, Nanos ts, const trace::Wakeup& wakeup,
                       const TracedThread* waker) {
  if (thread.state == State::running) thread.woken_early = ts;
  if (!is_asleep(thread.state)) return;
  const bool slept = ts > thread.since;
  change(thread, ts, wakeup.throttled ? State::throttled : State::runnable);
  thread.cpu = static_cast<Cpu>(wakeup.target_cpu);
  if (!slept) return;
  rows_.spans.back().waker_kind = wakeup.kind;
  if (waker != nullptr) rows_.spans.back().waker = waker->id;
}

void SpanTracker::migrate(TracedThread& thread, Nanos ts, Cpu cpu) {
  if (!is_queued(thread.state) || cpu == thread.cpu) return;
  change(thread, ts, thread.state);
  thread.cpu = cpu;
}

void SpanTracker::set_affinity(TracedThread& thread, Nanos ts,
                               std::span<const std::uint64_t> mask) {
  if (std::equal(mask.begin(), mask.end(), thread.affinity.begin(), thread.affinity.end())) return;
  thread.affinity.assign(mask.begin(), mask.end());
  AffinityRow& row = rows_.affinities.emplace_back(AffinityRow{ts, thread.id});
  for (std::size_t cpu = 0; cpu < 64 * mask.size(); ++cpu) {
    if (((mask[cpu / 64] >> (cpu % 64)) & 1) != 0) row.cpus.push_back(static_cast<Cpu>(cpu));
  }
}

}  // namespace dwell
