#include "read/kernel/wakeups.h"

#include <utility>

namespace dwell::timeline {

Task* Wakeups::subject_of(const Scene& scene) {
  const std::optional<Tid> id = as_tid(either(scene.fields, "pid", "tid"));
  return id ? roster_.find(roster_.of_kernel_id(*id)) : nullptr;
}

WakerKind Wakeups::cause_of(const Scene& scene, const Task& woken) {
  if (scene.in_interrupt == false && !scene.idle) return WakerKind::thread;
  // A thread cannot wake itself, nor anyone else from its own code.
  const bool interrupted = scene.in_interrupt.value_or(false) || scene.idle ||
                           scene.task == &woken ||
                           (scene.task != nullptr && calls_.is_outside_calls(*scene.task));
  const WakerKind kind = interrupts_.cause(scene.at, interrupted).value_or(WakerKind::thread);
  return kind == WakerKind::irq && woken.call && woken.call->sleeps ? WakerKind::timer : kind;
}

void Wakeups::wake(const Scene& scene, Task& woken, std::uint32_t cpu) {
  const Nanos ts = scene.at.ts;
  // perf reports it twice where it follows both threads.
  if (woken.wait && (woken.wait->wake || woken.newborn)) return;
  const WakerKind kind = cause_of(scene, woken);
  if (woken.wait && woken.wait->may_sleep) accounts_.relabel(woken, State::sleeping);
  if (kind == WakerKind::disk && woken.state == State::blocked) {
    accounts_.relabel(woken, State::iowait);
  }

  const Task* current = scene.task != &woken ? scene.task : nullptr;
  const bool sends = current != nullptr && current->call && current->call->sends;
  const bool by_thread = kind == WakerKind::thread || (kind == WakerKind::network && sends);
  const bool has_frames = scene.stack != nullptr && has_kernel_callers(*scene.stack);
  Wake wake{.ts = ts, .kind = kind};
  wake.stack_decides = has_frames && (kind == WakerKind::irq || kind == WakerKind::thread);
  if (current != nullptr && (by_thread || (has_frames && kind == WakerKind::network) ||
                             (has_frames && !scene.in_interrupt && kind == WakerKind::irq))) {
    wake.tid = current->tid;
  }
  if (by_thread || has_frames) wake.stack = SavedStack(scene.stack);
  // Before a CPU's first switch, LTTng does not say who has it.
  if (kind == WakerKind::thread && current == nullptr && !has_frames) wake.kind.reset();

  const Tid waker = scene.task != nullptr ? outlet_.announce(*scene.task) : trace::kOther;
  outlet_.send(ts, scene.at.cpu, trace::Wakeup{outlet_.announce(woken), waker, kind, cpu});
  accounts_.wake(woken, std::move(wake), cpu);
}

// The sched_wakeup of a file that also has sched_waking.
void Wakeups::arrive(Nanos ts, Task& woken, std::uint32_t cpu) {
  if (woken.state == State::running) return woken.early_wake.reset();
  if (woken.state == State::runnable) return;
  // Its sched_waking came before the switch-out, or is missing.
  Wake wake = woken.early_wake.value_or(Wake{});
  wake.ts = ts;
  outlet_.send(ts, cpu, trace::StateChange{outlet_.announce(woken), woken.state, State::runnable});
  accounts_.wake(woken, std::move(wake), cpu);
}

void Wakeups::woke(const Scene& scene, Role role) {
  const std::optional<Tid> id = as_tid(either(scene.fields, "pid", "tid"));
  if (!id || scene.fields.number("success") == 0) return;
  const Tid tid = roster_.of_kernel_id(*id);
  const std::uint32_t cpu = as_cpu(scene.fields.number("target_cpu"));
  const std::string_view name = scene.fields.text("comm").value_or("");
  const bool is_new = roster_.find(tid) == nullptr;
  Task* woken = scheduler_.mentioned(tid, {scene.at.ts, State::runnable, cpu, name});
  sees_waking_ |= role == Role::waking;
  if (woken == nullptr) return;
  if (is_new) {
    woken->calls_seen = woken->newborn = role == Role::wakeup_new;
  } else if (role == Role::waking || (role == Role::wakeup && !sees_waking_)) {
    return wake(scene, *woken, cpu != trace::kNoCpu ? cpu : woken->cpu);
  } else if (role == Role::wakeup) {
    arrive(scene.at.ts, *woken, cpu);
  }
  accounts_.migrate(*woken, scene.at.ts, cpu);
}

void Wakeups::migrated(const Scene& scene) {
  if (Task* task = subject_of(scene))
    accounts_.migrate(*task, scene.at.ts, as_cpu(scene.fields.number("dest_cpu")));
}

void Wakeups::waited_for_io(const Scene& scene) {
  Task* task = subject_of(scene);
  if (task != nullptr && task->state == State::blocked) accounts_.relabel(*task, State::iowait);
}

}  // namespace dwell::timeline
