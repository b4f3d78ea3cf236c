#include "render/perfetto/scheduler.h"

#include <utility>

namespace dwell::perfetto {
namespace {

// The bits of prev_state that have meant the same in every kernel.
constexpr std::uint32_t kRunnable = 0;
constexpr std::uint32_t kInterruptible = 1;
constexpr std::uint32_t kUninterruptible = 2;
constexpr std::uint32_t kStopped = 4;
constexpr std::uint32_t kDead = 16;
constexpr std::uint32_t kInHardIrq = 8;  // Of common_flags.
constexpr std::size_t kMostInventedCpus = 1024;

// Perfetto has no unknown state. It draws nothing for a sleep, which is the nearest to that.
std::uint32_t kernel_state(std::optional<State> state) {
  if (!state) return kDead;
  switch (*state) {
    case State::running:
    case State::runnable:
    case State::throttled: return kRunnable;
    case State::blocked:
    case State::iowait: return kUninterruptible;
    case State::stopped: return kStopped;
    case State::sleeping:
    case State::unknown: break;
  }
  return kInterruptible;
}

}  // namespace

void Scheduler::on(const StateChange& change) {
  const auto found = latest_.find(change.task);
  const StateChange* before = found != latest_.end() ? &found->second : nullptr;
  const bool was_running = before != nullptr && before->state == State::running &&
                           cpus_[before->cpu.value_or(0)].task == change.task;
  const bool runs = change.state == State::running;
  if (was_running && runs && (!change.cpu || change.cpu == before->cpu)) return;

  const std::uint32_t next_state = kernel_state(change.state);
  const std::uint32_t cpu = change.cpu ? *change.cpu : free_cpu();
  if (was_running) {
    leave_cpu(before->cpu.value_or(0), change.ts, next_state);
    if (runs) settle(before->cpu.value_or(0));
  } else if (before != nullptr && kernel_state(before->state) != kRunnable) {
    write_wake(*before, change.ts, cpu);
  } else if (before == nullptr && !runs && next_state == kRunnable) {
    write_wake({.task = change.task}, change.ts, cpu);
  }

  if (runs) {
    take_cpu(cpu, change.ts, change.task);
  } else if (!was_running && next_state != kRunnable) {
    // Only a thread that leaves a CPU can fall asleep, so it borrows one for no time.
    const Cpu& lender = cpus_[cpu];
    const Task* owner = lender.left_at ? nullptr : lender.task;
    take_cpu(cpu, change.ts, change.task);
    leave_cpu(cpu, change.ts, next_state);
    if (owner != nullptr) take_cpu(cpu, change.ts, owner);
  }
  StateChange& latest = latest_[change.task] = change;
  latest.cpu = cpu;
}

void Scheduler::finish() {
  for (const auto& [cpu, state] : cpus_) {
    settle(cpu);
    flush(cpu);
  }
}

std::uint32_t Scheduler::free_cpu() {
  if (!free_.empty()) return *free_.begin();
  const auto cpu = static_cast<std::uint32_t>(cpus_.size() % kMostInventedCpus);
  if (cpus_.try_emplace(cpu).second) free_.insert(cpu);
  return cpu;
}

void Scheduler::take_cpu(std::uint32_t cpu, Nanos ts, const Task* task) {
  const Cpu& state = cpus_[cpu];
  if (state.left_at != ts || state.task == task) settle(cpu);
  write_switch(cpu, ts, task);
  free_.erase(cpu);
}

void Scheduler::leave_cpu(std::uint32_t cpu, Nanos ts, std::uint32_t kernel_state) {
  cpus_[cpu].left_at = ts;
  cpus_[cpu].left_in = kernel_state;
  free_.insert(cpu);
}

void Scheduler::settle(std::uint32_t cpu) {
  if (const std::optional<Nanos> ts = cpus_[cpu].left_at) write_switch(cpu, *ts, nullptr);
}

template <class Fill>
void Scheduler::write_event(std::uint32_t cpu, Nanos ts, const Task* current, Fill fill) {
  constexpr std::size_t kBundleSize = 1 << 15;
  std::string& events = cpus_[cpu].events;
  {
    pbf_writer bundle(events);
    pbf_writer event(bundle, ftrace::kEvent);
    event.add_uint64(ftrace::kTimestamp, packets_.time(ts));
    event.add_int32(ftrace::kPid, current != nullptr ? current->tid : 0);
    fill(event);
  }
  if (events.size() >= kBundleSize) flush(cpu);
}

void Scheduler::write_switch(std::uint32_t cpu, Nanos ts, const Task* next) {
  static const Task idle{.name = "swapper"};
  Cpu& state = cpus_[cpu];
  write_event(cpu, ts, state.task, [&](pbf_writer& event) {
    const Task& from = state.task != nullptr ? *state.task : idle;
    const Task& to = next != nullptr ? *next : idle;
    pbf_writer fields(event, ftrace::kSchedSwitch);
    fields.add_string(sched_switch::kPrevComm, from.name);
    fields.add_int32(sched_switch::kPrevPid, from.tid);
    fields.add_int64(sched_switch::kPrevState, state.left_at ? state.left_in : kRunnable);
    fields.add_string(sched_switch::kNextComm, to.name);
    fields.add_int32(sched_switch::kNextPid, to.tid);
  });
  state.task = next;
  state.left_at.reset();
}

// Perfetto takes the waker from the event's pid, whichever CPU has it. On the sleeper's own, it is
// sure to come before a switch of the same nanosecond.
void Scheduler::write_wake(const StateChange& sleep, Nanos ts, std::uint32_t cpu) {
  if (cpus_[cpu].left_at != ts) settle(cpu);
  if (sleep.state == State::iowait) {
    write_event(cpu, ts, nullptr, [&](pbf_writer& event) {
      pbf_writer fields(event, ftrace::kSchedBlockedReason);
      fields.add_int32(blocked_reason::kPid, sleep.task->tid);
      fields.add_uint32(blocked_reason::kIoWait, 1);
    });
  }
  write_event(cpu, ts, sleep.waker, [&](pbf_writer& event) {
    event.add_uint32(ftrace::kCommonFlags, sleep.woken_by_interrupt ? kInHardIrq : 0);
    pbf_writer fields(event, ftrace::kSchedWaking);
    fields.add_string(sched_waking::kComm, sleep.task->name);
    fields.add_int32(sched_waking::kPid, sleep.task->tid);
    fields.add_uint32(sched_waking::kTargetCpu, cpu);
  });
}

void Scheduler::flush(std::uint32_t cpu) {
  std::string bundle = std::exchange(cpus_[cpu].events, {});
  if (bundle.empty()) return;
  pbf_writer(bundle).add_uint32(ftrace::kCpu, cpu);
  packets_.add([&](pbf_writer& fields) { fields.add_message(packet::kFtraceEvents, bundle); });
}

}  // namespace dwell::perfetto
