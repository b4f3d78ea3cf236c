// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A thread's states, and the exact totals that tile its life.
#pragma once

#include "record/bpf/kernel/maps.h"
#include "record/bpf/kernel/sampling.h"

// How long before the switch-out of its thread a wake-up can come.
enum { DW_EARLY_WAKEUP_NS = 20000 };

static __always_inline bool is_asleep(__u32 state) { return state >= DW_SLEEPING; }

// The state of a task that is off the CPU, or leaving it. The tracepoint's own prev_state is not
// used: it can say "sleeping" of a task that a pending signal kept runnable.
static __always_inline __u32 off_cpu_state(struct task_struct* task, bool preempted) {
  const unsigned int state = task->__state;
  if (preempted || state == 0 || (state & (TASK_WAKING | TASK_NEW))) {
    return is_throttled(task) ? DW_THROTTLED : DW_RUNNABLE;
  }
  if (state & (TASK_STOPPED | TASK_TRACED | TASK_FROZEN)) return DW_STOPPED;
  // A frozen cgroup's tasks sleep interruptibly. A parent in vfork has the flag too, and does not.
  if ((state & TASK_INTERRUPTIBLE) && BPF_CORE_READ_BITFIELD(task, frozen)) return DW_STOPPED;
  if (BPF_CORE_READ_BITFIELD(task, in_iowait)) return DW_IOWAIT;
  return state & (TASK_INTERRUPTIBLE | TASK_NOLOAD | TASK_PARKED) ? DW_SLEEPING : DW_BLOCKED;
}

static __always_inline void note_runnable(struct task_struct* task, struct thread* thread) {
  thread->throttled = is_throttled(task);
  thread->throttle_clock = read_throttle_clock(task);
}

// How much of the time since note_runnable() a CPU limit caused.
static __always_inline __u64 throttled_part(struct task_struct* task, const struct thread* thread,
                                            __u64 runqueue) {
  const struct throttle_clock clock = read_throttle_clock(task);
  if (clock.queue && clock.queue == thread->throttle_clock.queue &&
      clock.ns > thread->throttle_clock.ns) {
    return lesser(runqueue, clock.ns - thread->throttle_clock.ns);
  }
  return thread->throttled ? runqueue : 0;
}

static __always_inline void add_time(struct thread* thread, enum dw_state state, __u64 until) {
  const __u64 duration = elapsed(thread->since, until);
  thread->times.in_state[state] += duration;
  thread->since += duration;
}

static __always_inline void add_wait(__u64* totals, const struct dw_wait* wait) {
  totals[wait->state % DW_STATES] += wait->duration - wait->runqueue;
  totals[DW_RUNNABLE] += wait->runqueue - wait->throttled;
  totals[DW_THROTTLED] += wait->throttled;
}

static __always_inline struct dw_wait wait_between(struct task_struct* task,
                                                   const struct thread* thread, __u64 start,
                                                   __u64 now) {
  struct dw_wait wait = {.start = start, .duration = elapsed(start, now), .state = thread->state};
  // A wake-up can come just before the switch-out; then the whole wait is on the run queue.
  if (!is_asleep(wait.state)) {
    wait.runqueue = wait.duration;
  } else if (thread->woken) {
    wait.runqueue = lesser(wait.duration, elapsed(thread->woken, now));
  }
  wait.throttled = throttled_part(task, thread, wait.runqueue);
  return wait;
}

// Counts the wait, and leaves it in thread->chosen if it is to get a stack. Returns whether it is.
static __always_inline bool end_wait(struct task_struct* task, struct thread* thread, __u64 now) {
  struct dw_wait wait = wait_between(task, thread, thread->since, now);
  add_wait(thread->times.in_state, &wait);
  thread->since += wait.duration;
  thread->state = DW_RUNNING;
  thread->woken = 0;
  forget_drift(thread, wait.duration - wait.runqueue);

  if (wait.duration < settings.min_wait) {
    add_wait(thread->times.in_short_waits, &wait);
    return false;
  }
  wait.weight = weigh(&thread->waits, wait.duration,
                      is_long_wait(task, wait.state, wait.duration, wait.runqueue));
  if (!wait.weight) return false;
  thread->chosen = wait;
  return true;
}

static __always_inline void give_up_chosen(struct thread* thread) {
  thread->times.lost += thread->chosen.weight;
  thread->chosen.weight = 0;
}

// The kernel skips a program that would nest within itself, and a thread that was adopted in
// mid-flight may have moved on meanwhile. Its own count of CPU time then places the missed switch.
static __always_inline __u64 ran_since_last_switch(struct task_struct* task,
                                                   const struct thread* thread) {
  if (!thread->fresh) count_loss(DW_LOSS_MISSED_SWITCH);
  return elapsed(thread->ran, task->se.sum_exec_runtime);
}

static __always_inline void end_run(struct task_struct* task, struct thread* thread, __u64 now) {
  if (thread->state != DW_RUNNING) {
    end_wait(task, thread, elapsed(ran_since_last_switch(task, thread), now));
  }
  if (thread->chosen.weight) give_up_chosen(thread);
  add_time(thread, DW_RUNNING, now);
}

static __always_inline void begin_wait(struct task_struct* task, struct thread* thread,
                                       bool preempted) {
  const __u32 state = off_cpu_state(task, preempted);
  thread->ran = task->se.sum_exec_runtime;
  thread->fresh = false;
  // An older one found the thread awake, and has nothing to do with this wait.
  if (elapsed(thread->woken, thread->since) > DW_EARLY_WAKEUP_NS) thread->woken = 0;
  note_runnable(task, thread);
  barrier();  // A waker on another CPU that sees the new state must see the new `since` too.
  thread->state = state;
}

// Returns whether the wait that ends is to get a stack.
static __always_inline bool begin_run(struct task_struct* task, struct thread* thread, __u64 now) {
  if (thread->state != DW_RUNNING) return end_wait(task, thread, now);
  add_time(thread, DW_RUNNING, lesser(now, thread->since + ran_since_last_switch(task, thread)));
  thread->times.lost += elapsed(thread->since, now);
  add_time(thread, DW_UNKNOWN, now);
  return false;
}

// At the recording's end both the thread's own switches and an iterator come to close it.
static __always_inline bool claim_closing(struct thread* thread) {
  return __sync_val_compare_and_swap(&thread->closed, 0, 1) == 0;
}
