#include "record/perf/switch_timeline.h"

#include <algorithm>
#include <utility>

namespace dwell::rootless {

SwitchTimeline::SwitchTimeline(Ledger& ledger, Nanos period, Nanos start, Phase assumed)
    : ledger_(&ledger), period_(period), start_(start), phase_(assumed), since_(start) {}

void SwitchTimeline::switched_out(Nanos ts, bool preempted) {
  if (ts < start_) return;
  expect_running(ts);
  run_until(ts);
  phase_ = preempted ? Phase::preempted : Phase::waiting;
  if (look_ && look_->began < ts) look_.reset();
}

bool SwitchTimeline::ends_unseen_long_wait(Nanos ts) const {
  return is_waiting() && ts - since_ >= period_ && !(look_ && look_->stack_read <= ts);
}

void SwitchTimeline::switched_in(Nanos ts, Nanos queued) {
  if (ts < start_) return;
  ts = std::max(ts, since_);
  if (phase_ == Phase::running && !assumed_) {
    ledger_->lost(since_, ts - since_);
  } else {
    end_pause(ts, true, queued);
  }
  phase_ = Phase::running;
  assumed_ = false;
  since_ = ts;
}

void SwitchTimeline::sampled(Nanos ts, SnapshotPtr snapshot) {
  if (ts < start_) return;
  expect_running(ts);
  run_until(ts);
  // The timer is late by a little each time. More than that is a tick that fell in the kernel.
  const Nanos weight = unsampled_ < period_ + period_ / 4 ? unsampled_ : period_;
  unsampled_ -= weight;
  ledger_->saw_running(ts, snapshot);
  ledger_->spent(State::running, {ts - weight, weight, std::move(snapshot), Lender::cpu_only});
}

void SwitchTimeline::blind(Nanos since, Nanos until, Phase assumed) {
  since = std::max(since, since_);
  if (phase_ == Phase::running) {
    run_until(since);
  } else {
    end_pause(since, false);
  }
  start_ = since_ = std::max(since, until);
  ledger_->lost(since, since_ - since);
  phase_ = assumed;
  assumed_ = true;
  look_.reset();
}

void SwitchTimeline::advance(Nanos ts) {
  if (phase_ == Phase::running && !assumed_) run_until(ts);
}

void SwitchTimeline::finish(Nanos ts, bool exited) {
  ts = std::max(ts, since_);
  if (exited) expect_running(ts);
  if (phase_ == Phase::running) {
    run_until(ts);
  } else {
    end_pause(ts, false);
  }
  ledger_->spent(State::running,
                 {.ts = ran_until_ - unsampled_, .dur = unsampled_, .lender = lender()});
  ledger_->close(ts);
}

void SwitchTimeline::preview(Nanos ts) const {
  Ledger ledger = *ledger_;
  SwitchTimeline copy = *this;
  copy.ledger_ = &ledger;
  copy.finish(ts, false);
}

bool SwitchTimeline::becomes_overdue(Nanos ts, Nanos age) {
  const bool is_known = is_waiting() ? look_ && look_->began >= since_ : phase_ != Phase::running;
  return is_known && ts - since_ >= age && std::exchange(overdue_since_, since_) != since_;
}

// For a record that only a running thread can cause.
void SwitchTimeline::expect_running(Nanos ts) {
  if (phase_ != Phase::running && !assumed_ && ts > since_) {
    ledger_->lost(since_, ts - since_);
    since_ = ts;
  }
  phase_ = Phase::running;
  assumed_ = false;
}

// An ordinary user gets no samples from the kernel. Time that is overdue for one is written a
// period at a time, with a stack from nearby.
void SwitchTimeline::run_until(Nanos ts) {
  if (ts <= since_) return;
  unsampled_ += ts - since_;
  ran_since_wait_ += ts - since_;
  ran_until_ = since_ = ts;
  for (; unsampled_ >= 2 * period_; unsampled_ -= period_) {
    ledger_->spent(State::running, {.ts = ts - unsampled_, .dur = period_, .lender = lender()});
  }
}

void SwitchTimeline::end_pause(Nanos ts, bool ended, Nanos queued) {
  Stretch pause{.ts = since_, .dur = ts - since_, .queued = queued};
  if (phase_ != Phase::waiting) {
    pause.lender = lender();
    time_preempted_ += pause.dur;
    ledger_->preempted(std::move(pause), ended);
    return;
  }
  // A look from after `ts` may still prove to be of a later wait.
  if (look_ && look_->began <= ts) {
    if (look_->stack_read <= ts) pause.own = look_->snapshot;
    if (look_->details_read > ts) look_->snapshot->wchan.clear();
    look_.reset();
  }
  ledger_->waited(std::move(pause), ended);
  ran_since_wait_ = 0;
}

// A thread that has hardly run since it waited spent most of that in the call in which it waits.
Lender SwitchTimeline::lender() const {
  constexpr Nanos kLongestWayThroughKernel = 100 * kMicrosecond;
  return ran_since_wait_ < kLongestWayThroughKernel ? Lender::wait_first : Lender::cpu_first;
}

}  // namespace dwell::rootless
