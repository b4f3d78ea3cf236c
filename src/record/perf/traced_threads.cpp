#include "record/perf/traced_threads.h"

#include <algorithm>

#include "record/rootless/access.h"
#include "record/side_band.h"

namespace dwell::rootless {
namespace {

using Phase = SwitchTimeline::Phase;

Phase phase_of(const Stat& stat) { return stat.letter == 'R' ? Phase::running : Phase::waiting; }

}  // namespace

TracedThreads::Thread::Thread(Books& books, const ThreadStart& start, Phase phase,
                              Process& its_process)
    : pid(start.pid),
      born(start.ts),
      process(its_process),
      ledger(books, start),
      timeline(ledger, books.base_period(), start.ts, phase),
      reader(start.pid, start.tid, process.bounds, books.options().stack_bytes),
      stat(start.pid, start.tid, "stat"),
      schedstat(start.pid, start.tid, "schedstat") {}

Nanos TracedThreads::Thread::wakeup_delay() {
  const std::optional<SchedStat> counters = parse_schedstat(schedstat.read().value_or(""));
  return counters ? counters->delay - timeline.time_preempted() : wakeup_delay_at_look;
}

TracedThreads::Thread* TracedThreads::find(Tid tid) {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : &found->second;
}

TracedThreads::Thread& TracedThreads::add(const ThreadStart& start, Phase phase) {
  remove(start.tid, start.ts);
  Process& process = processes_[start.pid];
  if (process.threads++ == 0) process.bounds = std::make_shared<StackBounds>(start.pid);
  Thread& thread = threads_.try_emplace(start.tid, books_, start, phase, process).first->second;
  if (phase == Phase::waiting) enqueue(start.tid, thread);
  return thread;
}

void TracedThreads::add_existing(Pid pid, Tid tid) {
  const Nanos now = monotonic_now();
  const std::optional<Stat> stat = stat_of(pid, tid);
  if (!stat || stat->exiting) return;
  Thread& thread = add({now, pid, tid, stat->name}, phase_of(*stat));
  thread.wakeup_delay_at_look = thread.wakeup_delay();
}

void TracedThreads::remove(Tid tid, Nanos ts) {
  Thread* thread = find(tid);
  if (thread == nullptr) return;
  thread->timeline.finish(ts, true);
  const Pid pid = thread->pid;
  const bool was_last = --thread->process.threads == 0;
  threads_.erase(tid);
  if (was_last) processes_.erase(pid);
}

void TracedThreads::enqueue(Tid tid, Thread& thread) {
  if (!std::exchange(thread.awaits_look, true)) to_look_at_.push_back(tid);
}

void TracedThreads::receive(const perf::Record& record) {
  report_side_band(record, books_.sink());
  if (const auto* change = std::get_if<perf::Switch>(&record.body)) {
    on_switch(record, *change);
  } else if (const auto* sample = std::get_if<perf::CpuSample>(&record.body)) {
    on_sample(record, *sample);
  } else if (const auto* comm = std::get_if<perf::Comm>(&record.body)) {
    on_comm(record.ts, *comm);
  } else if (const auto* fork = std::get_if<perf::TaskFork>(&record.body)) {
    const Thread* parent = find(fork->parent_tid);
    const std::string name = parent != nullptr ? parent->ledger.name() : "";
    add({record.ts, fork->pid, fork->tid, name}, Phase::preempted);
  } else if (const auto* exit = std::get_if<perf::TaskExit>(&record.body)) {
    remove(exit->tid, record.ts);
    if (!has(exit->pid)) departed_.push_back(exit->pid);
  } else if (const auto* lost = std::get_if<perf::Lost>(&record.body)) {
    count_dropped(lost->count - std::min(lost->count, std::exchange(dropped_in_advance_, 0)));
  } else if (std::holds_alternative<perf::Throttle>(record.body)) {
    books_.sink().on(Loss{"pauses that the kernel put in CPU sampling", 1, "lower -F"});
  }
}

void TracedThreads::count_dropped(std::uint64_t records) {
  if (records == 0) return;
  books_.sink().on(Loss{"perf records dropped because a ring was full", records,
                        "lower -F or dump-size, or raise ulimit -l"});
}

void TracedThreads::on_comm(Nanos ts, const perf::Comm& comm) {
  if (comm.exec) {
    // If it was not the first thread that called exec, that thread has now lost its id.
    std::vector<Tid> others;
    const auto process = processes_.find(comm.pid);
    if (process != processes_.end() && process->second.threads > (has(comm.tid) ? 1U : 0U)) {
      for (const auto& [tid, thread] : threads_) {
        if (thread.pid == comm.pid && tid != comm.tid) others.push_back(tid);
      }
    }
    if (!has(comm.tid)) add({ts, comm.pid, comm.tid, comm.name}, Phase::running);
    for (const Tid tid : others) remove(tid, ts);
    find(comm.tid)->process.bounds->forget();
  }
  if (Thread* thread = find(comm.tid)) thread->ledger.rename(comm.name);
}

void TracedThreads::on_switch(const perf::Record& record, const perf::Switch& change) {
  Thread* thread = find(record.tid);
  if (thread == nullptr) {
    if (!missed_forks_ || raw(record.tid) <= 0) return;
    const bool is_new_process = !has(record.pid);
    add_existing(record.pid, record.tid);
    if (is_new_process && has(record.pid)) report_mappings(record.pid, record.ts, books_.sink());
    return;
  }
  if (!change.out) {
    // On a busy machine a short sleep ends in a long wait for a CPU, in which /proc shows no
    // stack. The scheduler's counter tells that from a long sleep that we missed.
    const Nanos queued = thread->timeline.ends_unseen_long_wait(record.ts)
                             ? thread->wakeup_delay() - thread->wakeup_delay_at_look
                             : 0;
    return thread->timeline.switched_in(record.ts, std::max<Nanos>(queued, 0));
  }
  thread->timeline.switched_out(record.ts, change.preempted);
  if (!change.preempted) enqueue(record.tid, *thread);
}

void TracedThreads::on_sample(const perf::Record& record, const perf::CpuSample& sample) {
  Thread* thread = find(record.tid);
  if (thread == nullptr) return;
  auto snapshot = std::make_shared<Snapshot>(Snapshot{record.ts, sample.registers});
  Bytes used = sample.stack;
  if (const std::optional<std::uint64_t> sp = sample.registers.get(Reg::sp)) {
    // The kernel copies on into whatever is mapped above a thread's stack.
    const std::uint64_t end =
        thread->process.bounds->end_above(*sp, record.tid, thread->born, monotonic_now());
    if (end > *sp) used = used.first(std::min<std::uint64_t>(end - *sp, used.size()));
  }
  snapshot->bytes.assign(used.begin(), used.end());
  thread->timeline.sampled(record.ts, std::move(snapshot));
}

void TracedThreads::recover(Nanos since) {
  const Nanos now = monotonic_now();
  missed_forks_ = true;
  count_dropped(1);
  ++dropped_in_advance_;
  std::vector<Tid> gone;
  for (auto& [tid, thread] : threads_) {
    const std::optional<Stat> stat = stat_of(thread.pid, tid);
    const bool alive = stat && !stat->exiting;
    thread.timeline.blind(since, alive ? now : since, alive ? phase_of(*stat) : Phase::running);
    if (!alive) gone.push_back(tid);
    enqueue(tid, thread);
  }
  for (const Tid tid : gone) remove(tid, since);
  for (auto& [pid, process] : processes_) {
    process.bounds->forget();
    report_mappings(pid, now, books_.sink());
  }
}

void TracedThreads::look(std::size_t most) {
  for (std::size_t left = to_look_at_.size(); left > 0 && most > 0; --left) {
    const Tid tid = to_look_at_.front();
    to_look_at_.pop_front();
    Thread* thread = find(tid);
    if (thread == nullptr) continue;
    thread->awaits_look = false;
    if (thread->timeline.has_look()) continue;
    // Also if its last record says that it runs: one that waits often may be waiting again.
    look_at(*thread);
    --most;
    if (thread->timeline.is_waiting() && !thread->timeline.has_look()) enqueue(tid, *thread);
  }
}

void TracedThreads::look_at(Thread& thread) {
  Look look{.snapshot = thread.reader.look()};
  if (!look.snapshot) return;
  look.began = look.snapshot->ts;
  look.stack_read = monotonic_now();
  const std::optional<Stat> stat = parse_stat(thread.stat.read().value_or(""));
  look.snapshot->state = wait_state_of(stat ? stat->letter : 'X');
  look.snapshot->wchan = thread.reader.wchan();
  look.details_read = monotonic_now();
  thread.wakeup_delay_at_look = thread.wakeup_delay();
  if (thread.reader.refused()) {
    if (!stat || stat->exiting || look.snapshot->state == State::unknown) return;
    if (!std::exchange(thread.process.refused, true)) books_.sink().on(refused_stacks());
  }
  thread.timeline.looked(std::move(look));
}

void TracedThreads::report(Nanos ts) {
  for (auto& [tid, thread] : threads_) {
    thread.timeline.advance(ts);
    thread.ledger.report(ts);
  }
}

void TracedThreads::preview(Nanos ts) const {
  for (const auto& [tid, thread] : threads_) thread.timeline.preview(ts);
}

std::vector<Tid> TracedThreads::tids() const {
  std::vector<Tid> all;
  all.reserve(threads_.size());
  for (const auto& [tid, thread] : threads_) all.push_back(tid);
  return all;
}

void TracedThreads::preview_overdue(Tid tid, Nanos ts, Nanos age, Sink& aside) {
  Thread* thread = find(tid);
  if (thread == nullptr || !thread->timeline.becomes_overdue(ts, age)) return;
  books_.divert(aside, [&] { thread->timeline.preview(ts); });
}

void TracedThreads::finish(Nanos ts) {
  for (auto& [tid, thread] : threads_) thread.timeline.finish(ts, false);
  threads_.clear();
}

}  // namespace dwell::rootless
