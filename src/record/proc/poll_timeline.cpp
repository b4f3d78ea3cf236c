#include "record/proc/poll_timeline.h"

#include <algorithm>
#include <utility>

namespace dwell::rootless {
namespace {

// Long enough that the tick by which the counters lag is a small part of it.
constexpr Nanos kLongestHold = 100 * kMillisecond;

Nanos part_of(Nanos whole, double share) {
  return static_cast<Nanos>(static_cast<double>(whole) * share);
}

double share_of(Nanos part, Nanos whole) {
  return whole > 0 ? std::clamp(static_cast<double>(part) / static_cast<double>(whole), 0.0, 1.0)
                   : 0;
}

}  // namespace

void PollTimeline::add(const Reading& reading) {
  const bool was_waiting = open_wait_ && steps_.empty();
  const Nanos since = std::exchange(latest_, reading.ts);
  run_ += reading.run;
  delay_ += reading.delay;

  if (was_waiting && reading.waiting && reading.waits_begun == 0) {
    if (reading.look) open_wait_->own = reading.look;
    settled_ = reading.ts;
    return;
  }
  const Step step{.ts = since,
                  .dur = reading.ts - since,
                  .counted = reading.run + reading.delay,
                  .was_waiting = was_waiting,
                  .is_waiting = reading.waiting,
                  .waits_begun = std::max<std::uint64_t>(reading.waits_begun, reading.waiting),
                  .look = reading.look};
  // A thread that stays in a run queue has one stack for all that time.
  const bool stood_still = reading.run == 0 && !step.has_waits();
  if (stood_still && !steps_.empty() && !steps_.back().has_waits() && !steps_.back().on_cpu) {
    steps_.back().dur += step.dur;
    steps_.back().counted += step.counted;
  } else {
    steps_.push_back(step);
  }
  if (reading.waiting || (!stood_still && latest_ - settled_ >= kLongestHold)) settle();
}

void PollTimeline::saw_running(SnapshotPtr snapshot) {
  if (steps_.empty()) {
    ledger_->saw_running(latest_, std::move(snapshot));
  } else {
    steps_.back().on_cpu = std::move(snapshot);
  }
}

void PollTimeline::blind(Nanos ts) {
  write_until(latest_, true);
  ledger_->lost(latest_, ts - latest_);
  settled_ = latest_ = ts;
  run_ = delay_ = 0;
}

void PollTimeline::finish(Nanos ts, bool exited) {
  write_until(ts, exited);
  ledger_->close(ts);
}

void PollTimeline::write_until(Nanos ts, bool wait_ended) {
  if (!steps_.empty() || !open_wait_) {
    steps_.push_back({.ts = latest_, .dur = ts - latest_});
    // Time in a run queue is not counted until it ends, while a running thread's is at each tick.
    constexpr Nanos kLongestTick = 10 * kMillisecond;
    if (steps_.size() > 1 && steps_.end()[-2].dur > kLongestTick && !steps_.end()[-2].has_waits()) {
      const Nanos uncounted = ts - settled_ - run_ - delay_;
      delay_ += std::clamp(uncounted, Nanos{0}, steps_.end()[-2].dur + steps_.back().dur);
    }
    latest_ = ts;
    settle();
  }
  if (open_wait_) {
    open_wait_->dur = ts - open_wait_->ts;
    ledger_->waited(*open_wait_, wait_ended);
    open_wait_.reset();
  }
}

void PollTimeline::preview(Nanos ts) const {
  Ledger ledger = *ledger_;
  PollTimeline copy = *this;
  copy.ledger_ = &ledger;
  copy.finish(ts, false);
}

bool PollTimeline::becomes_overdue(Nanos age) {
  if (!open_wait_ || !open_wait_->own || !steps_.empty()) return false;
  const Nanos since = open_wait_->ts;
  return latest_ - since >= age && std::exchange(overdue_since_, since) != since;
}

void PollTimeline::settle() {
  take_wakeup_delay();
  Nanos surely_busy = 0;
  for (const Step& step : steps_) surely_busy += step.has_waits() ? 0 : step.dur;
  const Nanos mixed = latest_ - settled_ - surely_busy;
  // What the counters miss of a step without waits, a hypervisor or our own stop took. A thread's
  // own clock would count that as running, and so do we.
  const double busy_share =
      share_of(std::max(run_ + delay_ - surely_busy, least_busy_among_waits()), mixed);
  const double runnable_share = share_of(delay_, std::max(run_ + delay_, surely_busy));

  for (const Step& step : steps_) {
    if (step.on_cpu) ledger_->saw_running(step.ts + step.dur, step.on_cpu);
    if (step.has_waits()) {
      write_mixed(step, part_of(step.dur, busy_share), runnable_share);
    } else {
      write_busy(step.ts, step.dur, runnable_share, Lender::cpu_only);
    }
  }
  steps_.clear();
  run_ = delay_ = 0;
  settled_ = latest_;
}

// What the steps with waits added to the counters, less what those can have been behind by. It
// keeps time that was taken from a long run from lengthening the wait that follows.
Nanos PollTimeline::least_busy_among_waits() const {
  Nanos busy = 0, behind = 0;
  for (const Step& step : steps_) {
    if (step.has_waits()) {
      busy += std::clamp(step.counted - std::exchange(behind, 0), Nanos{0}, step.dur);
    } else {
      behind = step.dur + (step.counted == 0 ? behind : 0);
    }
  }
  return std::min(busy, run_ + delay_);
}

// A thread that was woken but has not run yet looks as if it were still waiting. We learn how long
// it did when the counters have grown by more than the time since.
void PollTimeline::take_wakeup_delay() {
  if (!open_wait_) return;
  const Nanos excess = run_ + delay_ - (latest_ - settled_);
  const Nanos early = std::max(Nanos{0}, std::min({excess, delay_, settled_ - open_wait_->ts}));
  open_wait_->dur = settled_ - open_wait_->ts - early;
  if (early == 0) return;
  delay_ -= early;
  ledger_->waited(*open_wait_);
  ledger_->spent(State::runnable, {settled_ - early, early, open_wait_->own, Lender::wait_first});
  open_wait_.reset();
}

void PollTimeline::write_busy(Nanos ts, Nanos dur, double runnable_share, Lender runnable_lender) {
  const Nanos runnable = part_of(dur, runnable_share);
  ledger_->spent(State::runnable, {.ts = ts, .dur = runnable, .lender = runnable_lender});
  ledger_->spent(State::running,
                 {.ts = ts + runnable, .dur = dur - runnable, .lender = Lender::cpu_only});
}

// Waits that lie wholly within the step get equal shares of its waiting time. The ones that were
// open at its edges get half a share each.
void PollTimeline::write_mixed(const Step& step, Nanos busy, double runnable_share) {
  const auto inner = static_cast<Nanos>(step.waits_begun) - (step.is_waiting ? 1 : 0);
  const Nanos halves = (open_wait_ ? 1 : 0) + 2 * inner + (step.is_waiting ? 1 : 0);
  const Nanos half = halves == 0 ? 0 : (step.dur - busy) / halves;
  busy = step.dur - half * halves;

  Nanos ts = step.ts;
  if (open_wait_) {
    open_wait_->dur += half;
    ledger_->waited(*open_wait_);
    open_wait_.reset();
    ts += half;
  }
  write_busy(ts, busy, runnable_share, Lender::wait_first);
  ts += busy;
  for (Nanos i = 0; i < inner; ++i, ts += 2 * half) ledger_->waited({.ts = ts, .dur = 2 * half});
  if (step.is_waiting) open_wait_ = Stretch{.ts = ts, .own = step.look};
}

}  // namespace dwell::rootless
