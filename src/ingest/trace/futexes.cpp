#include "ingest/trace/futexes.h"

#include <algorithm>
#include <utility>

namespace dwell {
namespace {

using Role = FutexCall::Role;

// The futex through which `wake` can end `wait`, as the waker names it.
std::optional<FutexCall::Futex> futex_in_common(const FutexCall& wake, const FutexCall& wait) {
  if (wake.role != Role::wakes || wait.role != Role::waits || (wake.bitset & wait.bitset) == 0) {
    return std::nullopt;
  }
  if (wake.first.lock == LockId{}) return wait.first;
  if (wait.first.lock == LockId{}) return wake.first;
  for (const FutexCall::Futex& futex : {wake.first, wake.second}) {
    if (futex.lock == LockId{}) continue;
    if (futex.lock == wait.first.lock || futex.lock == wait.second.lock) return futex;
  }
  return std::nullopt;
}

bool is_awake(const TracedThread& thread) {
  return thread.state == State::running || thread.state == State::runnable ||
         thread.state == State::throttled;
}

}  // namespace

void FutexMatcher::enlist(TracedThread& thread) {
  const LockId first = thread.futex.first.lock, second = thread.futex.second.lock;
  if (first != LockId{}) callers_[first].push_back(&thread);
  if (second != LockId{} && second != first) callers_[second].push_back(&thread);
}

void FutexMatcher::delist(const TracedThread& thread) {
  for (const LockId lock : {thread.futex.first.lock, thread.futex.second.lock}) {
    const auto entry = callers_.find(lock);
    if (entry == callers_.end()) continue;
    std::erase(entry->second, &thread);
    if (entry->second.empty()) callers_.erase(entry);
  }
}

void FutexMatcher::entered(TracedThread& thread) {
  if (thread.futex.role == Role::none) return;
  if (thread.futex.role == Role::wakes) thread.call.woken = 0;
  thread.call.lock = thread.futex.first.lock;
  enlist(thread);
}

void FutexMatcher::match(TracedThread* waker, TracedThread& woken, Nanos ts,
                         FutexCall::Futex futex) {
  woken.wake = {.parent = waker != nullptr ? waker->last_wake : WakeId{},
                .ts = ts,
                .address = futex.address,
                .lock = futex.lock,
                .waker = waker != nullptr ? waker->id : ThreadId{},
                .woken = woken.id,
                .run_ts = woken.state == State::running ? std::optional(ts) : std::nullopt,
                .wait_ts = woken.call.ts};
  if (waker != nullptr && waker->call.woken) ++*waker->call.woken;
}

void FutexMatcher::woke(TracedThread* waker, TracedThread& woken, Nanos ts, Cpu target_cpu) {
  if (!woken.in_call || woken.futex.role != Role::waits) return;
  if (woken.state == State::blocked || woken.state == State::iowait) return;  // A page fault.
  // An exiting thread wakes whoever joins it, and the waiters for its robust mutexes.
  std::optional<FutexCall::Futex> futex = woken.futex.first;
  if (waker != nullptr && !(waker->in_call && waker->call_exits)) {
    futex = waker->in_call ? futex_in_common(waker->futex, woken.futex) : std::nullopt;
  }
  // A second wake-up of a thread that a wake call has claimed is someone else's signal.
  if (!futex || (woken.wake && is_awake(woken) && waker == nullptr)) return;
  match(waker, woken, ts, *futex);
  if (woken.wake && !is_awake(woken)) woken.wake->target_cpu = target_cpu;
}

void FutexMatcher::runs(TracedThread& thread, Nanos ts) {
  if (thread.wake && !thread.wake->run_ts) thread.wake->run_ts = ts;
}

void FutexMatcher::left(TracedThread& thread) {
  if (thread.futex.role == Role::none) return;
  delist(thread);
  if (thread.futex.role == Role::waits) {
    wait_left(thread);
  } else if (thread.call.returned && thread.call.result >= 0) {
    wake_left(thread);
  }
}

void FutexMatcher::wait_left(TracedThread& waiter) {
  const CallRow& call = waiter.call;
  const bool failed = call.returned && call.result < 0;
  // A time-out or signal woke it, and a wake call took it off the queue before it ran: that needs
  // no wake-up. The one wake call that is still under way on the futex must be the one.
  const auto callers = callers_.find(waiter.futex.first.lock);
  if (call.returned && !failed && !waiter.wake && call.off_cpu_ns > 0 &&
      callers != callers_.end()) {
    Callers wakers = callers->second;
    std::erase_if(wakers,
                  [&](auto* caller) { return !futex_in_common(caller->futex, waiter.futex); });
    if (wakers.size() == 1) match(wakers[0], waiter, call.ts + call.dur, waiter.futex.first);
  }
  std::optional<FutexWakeRow> wake = std::exchange(waiter.wake, std::nullopt);
  // Without a result, only a wake call of a target is evidence enough.
  if (!wake || failed || (!call.returned && (wake->waker == ThreadId{} || !call.clipped))) return;
  wake->id = waiter.last_wake = WakeId{++wakes_};
  rows_.futex_wakes.push_back(*wake);
}

void FutexMatcher::wake_left(TracedThread& waker) {
  const FutexCall& wake = waker.futex;
  const auto expected = std::min<std::uint64_t>(waker.call.result, wake.most_woken);
  const auto found = [&] { return std::uint64_t{waker.call.woken.value_or(0)}; };
  const bool is_short = wake.returns_count && found() < expected;
  const auto callers = callers_.find(wake.first.lock);
  if ((is_short || wake.requeues) && callers != callers_.end()) {
    Callers unclaimed = callers->second;
    std::erase_if(unclaimed, [&](auto* caller) {
      return caller->wake || !futex_in_common(wake, caller->futex);
    });
    for (TracedThread* waiter : unclaimed) {
      // As above, seen from the other side: it has slept, and is awake without our doing.
      const bool slept = waiter->state != State::running || waiter->call.off_cpu_ns > 0;
      if (is_short && found() < expected && slept && is_awake(*waiter)) {
        match(&waker, *waiter, waker.call.ts + waker.call.dur, wake.first);
      } else if (wake.requeues && waker.call.result > static_cast<std::int64_t>(found())) {
        // Which ones were moved is not told, so each of them may be woken through either futex.
        delist(*waiter);
        waiter->futex.first = wake.first;
        waiter->futex.second = wake.second;
        enlist(*waiter);
      }
    }
  }
  if (wake.returns_count && !waker.call.clipped) {
    mismatches_ += std::max(found(), expected) - std::min(found(), expected);
  }
}

std::uint64_t FutexMatcher::take_mismatches() { return std::exchange(mismatches_, 0); }

}  // namespace dwell
