#include "read/kernel/accounts.h"

#include <algorithm>
#include <utility>

#include "model/frame_names.h"

namespace dwell::timeline {
namespace {

// How long before the switch-out of its thread a wake-up can come.
constexpr Nanos kEarliestWakeup = 20 * kMicrosecond;
constexpr Nanos kLongestPlacement = 50 * kMicrosecond;
// Of samples that came before the file's first switch. Most files with many have none.
constexpr std::size_t kMostSavedBytes = std::size_t{64} << 20;

std::optional<Waker> waker_of(const Wake& wake) {
  if (!wake.kind) return std::nullopt;
  return Waker{.tid = wake.tid,
               .kind = wake.stack_decides ? std::nullopt : wake.kind,
               .stack = wake.stack.view()};
}

}  // namespace

void Accounts::change(Task& task, Nanos ts, State was, std::optional<State> state, bool cuts_call) {
  if (open_ || outlet_.is_trace()) {
    outlet_.send(ts, task.cpu, trace::StateChange{outlet_.announce(task), was, state, cuts_call});
  }
  task.totals[was] += ts - task.since;
  task.since = ts;
  task.state = state.value_or(State::unknown);
}

void Accounts::give_out(Task& task, Nanos from, Nanos to, State state, const SavedStack& stack) {
  if (to > from) outlet_.sink().on(Sample{from, to - from, task.tid, state, stack.view()});
}

void Accounts::sample(Task& task, Nanos ts, const RawStack& stack) {
  if (!open_ && (!may_open_ || task.displaced || saved_bytes_ > kMostSavedBytes)) return;
  // The last one waits, since it also takes the rest of the run.
  if (open_ && !task.samples.empty()) settle_run(task, task.samples.back().ts);
  saved_bytes_ += task.samples.emplace_back(CpuSample{ts, SavedStack(&stack)}).stack.bytes();
}

void Accounts::drop_samples(Task& task) {
  for (const CpuSample& sample : task.samples) saved_bytes_ -= sample.stack.bytes();
  task.samples.clear();
}

void Accounts::settle_run(Task& task, Nanos ts) {
  Nanos from = std::max(task.since, task.sampled_to);
  const bool has_all = saved_bytes_ <= kMostSavedBytes;
  for (const CpuSample& sample : task.samples) {
    const bool takes_rest = has_all && &sample == &task.samples.back();
    const Nanos to = takes_rest ? ts : std::min(sample.ts, ts);
    give_out(task, from, to, State::running, sample.stack);
    from = std::max(from, to);
  }
  give_out(task, from, ts, State::running, {});
  task.sampled_to = ts;
  drop_samples(task);
}

// Returns the state of the wait's last span.
State Accounts::settle_wait(Task& task, Nanos ts, bool ended, bool doubted) {
  const std::optional<OpenWait> open = std::exchange(task.wait, std::nullopt);
  if (!open) return State::unknown;
  Wait wait{.ts = open->ts,
            .dur = ts - open->ts,
            .weight = ts - open->ts,
            .tid = task.tid,
            .state = open->state,
            .syscall = open->syscall,
            .ended = ended,
            .stack = open->stack.view()};
  // Analyses tell waits apart by their stacks. Without one, the call is all that is known of it.
  if (open->stack.empty() && open->state != State::runnable) {
    wait.stack.placeholder = frame_names::kNoStack;
    wait.stack.kernel_function = open->function;
  }
  State last = task.state;
  const std::optional<Wake>& wake = open->wake ? open->wake : task.early_wake;
  if (open->wake) {
    if (ts > open->wake->ts || !doubted) wait.runqueue_ns = ts - open->wake->ts;
  } else if (open->state == State::runnable || (wake && ended)) {
    wait.runqueue_ns = wait.dur;
    last = State::runnable;
  } else if (!ended) {
    wait.runqueue_ns = 0;
  }
  if (wake && open->state != State::runnable && last == State::runnable)
    wait.waker = waker_of(*wake);
  if (wait.dur > 0) outlet_.sink().on(wait);
  return last;
}

// Writes the samples or the wait of the open stretch, and returns what its last span was.
State Accounts::settle(Task& task, Nanos ts, bool ended) {
  State was = State::unknown;
  if (!open_) {
    drop_samples(task);
    task.wait.reset();
  } else if (task.state == State::running) {
    settle_run(task, ts);
    was = State::running;
  } else if (task.wait) {
    was = settle_wait(task, ts, ended);
  } else {
    give_out(task, task.since, ts, State::unknown, {});
  }
  if (was != State::running) task.early_wake.reset();
  return was;
}

void Accounts::relabel(Task& task, State state) {
  if (!task.wait || task.wait->wake) return;
  task.wait->state = state;
  task.wait->may_sleep = false;
  change(task, task.since, state, state);
}

void Accounts::leave_cpu(Task& task, Nanos ts, const Departure& departure, SavedStack stack) {
  const State state = departure.state.value_or(State::unknown);
  change(task, ts, settle(task, ts, true), state);
  if (task.early_wake && ts - task.early_wake->ts > kEarliestWakeup) task.early_wake.reset();
  if (state == State::unknown) return;
  task.wait = {
      .ts = ts, .state = state, .may_sleep = departure.may_sleep, .stack = std::move(stack)};
  if (!task.call) return;
  task.wait->syscall = task.call->syscall;
  task.wait->function = task.call->function;
  if (task.wait->stack.empty()) task.wait->stack = task.call->stack;
}

// The caller tells the trace's sink, which ends a sleeping span itself.
void Accounts::wake(Task& task, Wake wake, std::uint32_t target_cpu) {
  const Nanos ts = wake.ts;
  if (task.state == State::running) {
    task.early_wake = std::move(wake);
    return;
  }
  if (task.state == State::runnable) return;
  if (task.wait) {
    task.wait->wake = std::move(wake);
  } else {
    settle(task, ts, true);
    task.wait = {.ts = ts};
  }
  task.totals[task.state] += ts - task.since;
  task.since = ts;
  task.state = State::runnable;
  task.cpu = target_cpu;
}

void Accounts::migrate(Task& task, Nanos ts, std::uint32_t cpu) {
  if (task.state != State::runnable || cpu == task.cpu || cpu == trace::kNoCpu) return;
  outlet_.announce(task);
  task.cpu = cpu;
  // A wake-up picks a CPU after it is announced.
  const bool is_placement = !open_ || ts - task.since < kLongestPlacement;
  change(task, is_placement ? task.since : ts, State::runnable, State::runnable);
}

void Accounts::run(Task& task, Nanos ts, std::uint32_t cpu) {
  const State was = settle(task, ts, true);
  if (open_ || outlet_.is_trace()) outlet_.announce(task);
  task.cpu = cpu;
  task.newborn = false;
  change(task, ts, was, State::running);
}

void Accounts::lose(Task& task, Nanos ts, bool cuts_call) {
  ts = std::max({ts, task.since, task.sampled_to});
  change(task, ts, settle(task, ts, false), State::unknown, cuts_call);
  if (!cuts_call) return;
  task.call.reset();
  task.calls_in_step = false;
}

void Accounts::doubt(Task& task, Nanos ts) {
  const SavedStack stack = task.wait ? task.wait->stack : SavedStack();
  const Nanos from = task.since;
  // What came before its last span is known.
  if (task.wait && from > task.wait->ts) settle_wait(task, from, true, true);
  task.wait.reset();
  task.early_wake.reset();
  if (open_) give_out(task, from, ts, State::unknown, stack);
  change(task, ts, State::unknown, State::unknown);
}

void Accounts::close(Task& task, Nanos ts, bool died) {
  ts = std::max({ts, task.since, task.sampled_to});
  change(task, ts, settle(task, ts, died), std::nullopt, !died);
  outlet_.sink().on(ThreadTimes{ts, task.tid, task.totals, true});
}

}  // namespace dwell::timeline
