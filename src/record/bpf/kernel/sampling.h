// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Which waits get a stack and with what weight, and the budget that widens the period.
// A wait of a period or more stands for itself; for shorter ones, see strata.h.
#pragma once

#include "record/bpf/kernel/maps.h"

enum { WINDOW = 1000000000 / DW_WINDOWS_PER_SECOND };

static __always_inline __u32 random_bits(void) { return bpf_get_prandom_u32(); }

// Stands for the place at which a thread waits, as well as can be told without unwinding: its
// system call, its instruction, and how deep its stack is. The threads of a pool have the same.
static __always_inline __u64 site_of(struct task_struct* task) {
  struct {
    __u64 call, ip, cs, flags, sp;
  } saved = {};
  if (task->flags & (PF_KTHREAD | PF_IO_WORKER)) return 1;
  bpf_probe_read_kernel(&saved, sizeof saved,
                        (void*)bpf_task_pt_regs(task) + offsetof(struct dw_registers, orig_ax));
  const __u64 odd = 0x9e3779b97f4a7c15;
  return (saved.ip * odd + (task->thread.fsbase - saved.sp)) * odd + saved.call;
}

static __always_inline bool lasts_long(__u64 duration) {
  return settings.keep_over && duration >= settings.keep_over;
}

// Whether it has a claim on the budget of --keep-over.
static __always_inline bool is_long_wait(struct task_struct* task, __u32 state, __u64 duration,
                                         __u64 runqueue) {
  if (!lasts_long(duration)) return false;
  if (!settings.excusing || state != DW_SLEEPING || lasts_long(runqueue)) return true;
  const __u64 site = site_of(task);
  const __u64* excused_until = bpf_map_lookup_elem(&work_sites, &site);
  return !excused_until || bpf_ktime_get_ns() > *excused_until;
}

static __always_inline bool long_waits_have_budget(void) {
  return shared.window_long_waits < settings.long_waits_per_window;
}

// Whether a wait that has lasted this long is sure to get a stack.
static __always_inline bool is_due(const struct sampler* sampler, __u64 duration, bool is_long) {
  const __u32 widening = shared.widening;
  if (duration < settings.min_wait) return false;
  return duration >= settings.period << widening ||
         distance_of(duration, widening) > sampler->to_point ||
         (is_long && long_waits_have_budget());
}

// Counts a stack. Past the window's budget the period doubles at once, and again after each
// further half budget. CPUs may race here, which costs a doubling too many or too few, briefly.
static __always_inline void spend_budget(void) {
  const __u32 widening = shared.widening;
  if (__sync_fetch_and_add(&shared.window_stacks, 1) < settings.stacks_per_window) return;
  if (widening >= DW_MAX_WIDENING) return;
  shared.window_stacks = settings.stacks_per_window / 2;
  shared.widening = widening + 1;
  if (widening >= shared.widest) shared.widest = widening + 1;
}

// Halves a widened period once twice the stacks would fit the budget with room to spare.
static __always_inline void advance_window(__u64 now) {
  const __u32 widening = shared.widening;
  if (elapsed(shared.window_start, now) < WINDOW) return;
  shared.window_start = now;
  if (widening > 0 && shared.window_stacks * 5ULL < settings.stacks_per_window * 2ULL) {
    shared.widening = widening - 1;
  }
  shared.window_stacks = 0;
  shared.window_long_waits = 0;
}

// The weight of a wait or a call that has ended, or 0 if it gets no stack.
static __always_inline __u64 weigh(struct sampler* sampler, __u64 duration, bool is_long) {
  if (is_long && long_waits_have_budget()) {
    __sync_fetch_and_add(&shared.window_long_waits, 1);
    return duration;
  }
  const __u32 widening = shared.widening;
  const __u64 weight = duration < settings.period << widening
                           ? weigh_short(sampler, duration, settings.period, widening)
                           : duration;
  if (weight) {
    spend_budget();
  } else if (is_long) {
    count_loss(DW_LOSS_KEEP_OVER_BUDGET);
  }
  return weight;
}

// The weight of a CPU sample that stands for `interval`, or 0 if it gets no stack. `ran` is the
// thread's exact running time.
//
// The kernel fires timers that are nearly due along with ours, so a thread in a loop of short
// sleeps falls into step with the tick and is hit far too often or too seldom. A drift of more than
// two periods is therefore made up. It is the drift as of the previous sample: the present one
// depends on where this sample fell, and would favour functions that run in long bursts.
static __always_inline __u64 weigh_tick(struct thread* thread, __u64 interval, __u64 ran) {
  const __u32 widening = shared.widening;
  if (widening && (bpf_get_prandom_u32() & ((1U << widening) - 1))) return 0;
  spend_budget();
  const __s64 allowed = (__s64)(2 * settings.period << widening);
  const __s64 plain = (__s64)(interval << widening);
  __s64 weight = plain;
  if (thread->drift > allowed) weight += thread->drift - allowed;
  if (thread->drift < -allowed) weight += thread->drift + allowed;
  if (weight < plain >> 4) weight = plain >> 4;
  thread->weighed += weight;
  thread->drift = (__s64)(ran - thread->weighed);
  return weight;
}

// After a long wait the thread is out of step again, and likely to be doing something else.
static __always_inline void forget_drift(struct thread* thread, __u64 wait) {
  if (wait < 8 * settings.period) return;
  thread->weighed = thread->times.in_state[DW_RUNNING];
  thread->drift = 0;
}
