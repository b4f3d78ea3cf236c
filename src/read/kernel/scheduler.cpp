#include "read/kernel/scheduler.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace dwell::timeline {

Scheduler::OneCpu& Scheduler::cpu_at(std::uint32_t cpu) {
  if (cpu == trace::kNoCpu) return nowhere_;
  if (cpu >= cpus_.size()) cpus_.resize(cpu + 1);
  return cpus_[cpu];
}

std::optional<Tid> Scheduler::occupant(std::uint32_t cpu) { return cpu_at(cpu).occupant; }

std::size_t Scheduler::cpus_seen() const {
  return std::count_if(cpus_.begin(), cpus_.end(), [](auto& cpu) { return cpu.last_event; });
}

bool Scheduler::has_just_left(Moment at, Tid tid) {
  const OneCpu& cpu = cpu_at(at.cpu);
  return accounts_.is_open() && tid == cpu.last_leaver && tid != cpu.occupant &&
         at.ts - cpu.switched_at < kLongestSwitch;
}

// A thread that has kept its CPU from its first event to the first switch was running all along.
void Scheduler::open_accounts() {
  if (accounts_.is_open()) return;
  for (auto& [tid, task] : roster_.all()) {
    if (!task.displaced) continue;
    accounts_.lose(task, task.last_seen, false);
    if (occupant(task.cpu) == tid) accounts_.run(task, task.since, task.cpu);
  }
  accounts_.open();
}

// It left its CPU unseen, at some time after its last event.
void Scheduler::vanished(Task& task) {
  if (task.exiting || task.doomed) return roster_.end(task, task.last_seen, true);
  if (task.followed || !is_partial()) ++doubts_;
  accounts_.lose(task, task.last_seen, false);
}

void Scheduler::take_cpu(Moment at, Tid tid) {
  OneCpu& cpu = cpu_at(at.cpu);
  cpu.last_event = at.ts;
  if (at.cpu == trace::kNoCpu) return;
  const std::optional<Tid> before = std::exchange(cpu.occupant, tid);
  if (!before || before == tid) return;
  Task* task = roster_.find(*before);
  const bool was_here = task != nullptr && task->state == State::running && task->cpu == at.cpu;
  if (!accounts_.is_open()) {
    if (!was_here) return;
    task->displaced = true;
    return accounts_.drop_samples(*task);
  }
  ++missed_switches_;
  if (was_here) vanished(*task);
  // Where the idle task's switches are seen, this one was lost, and came no later than now.
  const Tid prev = left_idle_ && before == trace::kIdle ? trace::kIdle : trace::kOther;
  if (cpu.handed_over) outlet_.send(at.ts, at.cpu, trace::Handover{prev, tid});
}

void Scheduler::resume(Moment at, Task& task, Comeback comeback) {
  if (!accounts_.is_open()) {
    if (task.state != State::running) return accounts_.run(task, at.ts, at.cpu);
    task.displaced = true;
    task.cpu = at.cpu;
    return accounts_.drop_samples(task);
  }
  if (task.wait) ++missed_switches_;
  if (task.state == State::running) {
    accounts_.lose(task, task.last_seen, false);
    ++doubts_;
  } else if (task.wait && comeback.ran_for > 0) {
    at.ts = std::max(task.since, at.ts - comeback.ran_for);
  } else if (task.wait && comeback.just_now) {
    ++bounded_waits_;
  } else if (task.wait) {
    accounts_.doubt(task, at.ts);
    ++doubts_;
  }
  accounts_.run(task, at.ts, at.cpu);
}

void Scheduler::seen(Moment at, Task* task, Comeback comeback) {
  take_cpu(at, task != nullptr ? task->tid : trace::kIdle);
  if (task == nullptr) return;
  const bool moved = task->cpu != at.cpu && task->cpu != trace::kNoCpu && at.cpu != trace::kNoCpu;
  if (task->state != State::running || moved) resume(at, *task, comeback);
  task->last_seen = at.ts;
}

Nanos Scheduler::arrival_of(Moment at, Tid tid) {
  OneCpu& cpu = cpu_at(at.cpu);
  return std::exchange(cpu.has_stranger, false) && cpu.occupant == tid ? cpu.switched_at : at.ts;
}

Task* Scheduler::mentioned(Tid tid, const Roster::Birth& birth) {
  if (tid == trace::kIdle) return nullptr;
  if (Task* task = roster_.find(tid)) return task;
  if (is_partial() && !roster_.was_introduced(tid)) return nullptr;
  return &roster_.start(tid, birth);
}

void Scheduler::switched(Moment at, Task* prev, const Departure& departure, SavedStack stack,
                         std::optional<Tid> next, std::string_view next_name) {
  open_accounts();
  left_idle_ |= prev == nullptr;
  if (!next) ++missed_switches_;
  const Tid leaver = prev != nullptr ? outlet_.announce(*prev) : trace::kIdle;
  Task* task = next && next != leaver ? mentioned(*next, {at.ts, State::unknown, at.cpu, next_name})
                                      : nullptr;
  if (task != nullptr) outlet_.announce(*task);

  OneCpu& cpu = cpu_at(at.cpu);
  cpu.last_leaver = leaver;
  cpu.switched_at = at.ts;
  cpu.has_stranger = task == nullptr && next != leaver;
  cpu.occupant.reset();
  if (next && at.cpu != trace::kNoCpu) {
    cpu.occupant = next;
    cpu.handed_over = true;
    outlet_.send(at.ts, at.cpu, trace::Handover{leaver, *next});
  }
  if (next == leaver) return;
  if (prev != nullptr) {
    prev->followed = true;
    if (departure.state) {
      accounts_.leave_cpu(*prev, at.ts, departure, std::move(stack));
    } else {
      roster_.end(*prev, at.ts, true);
    }
  }
  if (task == nullptr) return;
  if (task->state == State::running) {
    if (task->followed || !is_partial()) ++doubts_;
    accounts_.lose(*task, task->last_seen, false);
  }
  accounts_.run(*task, at.ts, at.cpu);
  task->last_seen = at.ts;
}

void Scheduler::switched_in(Moment at, Task& task) {
  open_accounts();
  sees_switch_ins_ = task.followed = true;
  if (task.wait) accounts_.run(task, at.ts, at.cpu);
  seen(at, &task);
}

void Scheduler::lose_cpu(Nanos ts, std::uint32_t cpu, Nanos since) {
  cpu_at(cpu).occupant.reset();
  if (cpu != trace::kNoCpu) outlet_.send(ts, cpu, trace::Outage{since});
  // Any thread that was last on this CPU may have come and gone meanwhile.
  for (auto& [tid, task] : roster_.all()) {
    if (task.cpu != cpu || (task.state == State::unknown && !task.call)) continue;
    accounts_.lose(task, std::max(since, task.call ? task.call->ts : since), true);
  }
}

void Scheduler::lost(Nanos ts, std::optional<std::uint32_t> cpu) {
  const auto lose = [&](std::uint32_t number) {
    if (const std::optional<Nanos> since = cpu_at(number).last_event) lose_cpu(ts, number, *since);
  };
  lose(trace::kNoCpu);
  if (cpu) return lose(*cpu);
  for (std::uint32_t number = 0; number < cpus_.size(); ++number) lose(number);
}

void Scheduler::finish(Task& task, Nanos ts, bool sees_calls) {
  const bool dies = task.exiting || (task.doomed && task.state == State::running && is_partial());
  const bool is_gone = dies && (task.state == State::running || is_partial());
  if (is_gone || !accounts_.is_open() || task.tid < trace::kIdle ||
      (is_partial() && !task.followed)) {
    return roster_.end(task, task.last_seen, dies);
  }
  // A dying thread has no last switch record, and here nothing else would tell of its death.
  if (task.state == State::running && sees_switch_ins_ && is_partial() && task.last_seen < ts &&
      !roster_.was_introduced(task.tid)) {
    accounts_.lose(task, task.last_seen, false);
  }
  if (task.wait) {
    const bool on_unseen_cpu =
        task.state == State::runnable && task.cpu != trace::kNoCpu && !cpu_at(task.cpu).last_event;
    const bool would_show = left_idle_ || sees_switch_ins_ || (sees_calls && task.call) ||
                            (!is_partial() && task.cpu != trace::kNoCpu);
    if (on_unseen_cpu || !would_show || task.wait->may_sleep) {
      accounts_.doubt(task, ts);
      ++doubts_;
    }
  }
  roster_.end(task, ts, false);
}

void Scheduler::finish(Nanos ts, bool sees_calls) {
  std::vector<Task*> tasks;
  for (auto& [tid, task] : roster_.all()) tasks.push_back(&task);
  std::sort(tasks.begin(), tasks.end(), [](Task* a, Task* b) { return a->tid < b->tid; });
  for (Task* task : tasks) finish(*task, ts, sees_calls);

  const std::string remedy = is_partial() ? "record with perf record --switch-events, or with -a"
                                          : "record the switches of all CPUs, without a filter";
  outlet_.sink().on(Loss{"waits that end at the thread's next event, for lack of a switch-in",
                         bounded_waits_, remedy});
  outlet_.sink().on(Loss{"stretches of unknown state, for lack of a switch", doubts_, remedy});
}

}  // namespace dwell::timeline
