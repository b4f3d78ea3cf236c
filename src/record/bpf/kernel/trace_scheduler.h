// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The scheduler's part of a trace.
#pragma once

#include "record/bpf/kernel/events.h"
#include "record/bpf/kernel/maps.h"

// The kernel has no tracepoint for a change of affinity, so it is compared whenever it matters.
static __always_inline void trace_affinity(struct cpu* cpu, struct task_struct* task,
                                           struct thread* thread, __u64 now) {
  const __u64 digest = task->cpus_mask.bits[0] * 1021 + task->nr_cpus_allowed;
  if (digest == thread->affinity && (settings.cpus <= 64 || now - thread->affinity_ts < 10000000)) {
    return;
  }
  const struct draft draft = begin_event(cpu, now);
  if (!draft.event) return;
  thread->affinity = digest;
  thread->affinity_ts = now;
  bpf_probe_read_kernel(draft.event->data, sizeof draft.event->data, &task->cpus_mask);
  finish_event(draft, DW_EVENT_AFFINITY, (__s32)thread->tid, 0);
}

static __always_inline void trace_switch(struct cpu* cpu, __u64 now, __s32 prev, __u16 prev_state,
                                         __s32 next) {
  cpu->announced = true;
  cpu->occupant = next;
  send_event(cpu, now, DW_EVENT_SWITCH, prev, prev_state, next);
}

// For a CPU that has not switched yet, or whose last switch the kernel did not report.
static __always_inline void trace_occupant(struct cpu* cpu, __u64 now, __s32 tid) {
  if (!cpu->announced) {
    trace_switch(cpu, now, tid, DW_NO_STATE, tid);
  } else if (cpu->occupant != tid) {
    trace_switch(cpu, now, DW_OTHER_TID, DW_NO_STATE, tid);
  }
}

static __always_inline void trace_found(struct task_struct* task, struct thread* thread) {
  struct cpu* cpu = this_cpu();
  // Later than its first totals, so that user space knows the thread by the time it reads this.
  send_event(cpu, bpf_ktime_get_ns(), DW_EVENT_FOUND, (__s32)thread->tid, thread->state,
             task->thread_info.cpu);
  trace_affinity(cpu, task, thread, thread->born);
}

static __always_inline void trace_wakeup(struct task_struct* task, struct thread* sleeper,
                                         __u64 now) {
  struct cpu* cpu = this_cpu();
  if (!cpu) return;
  trace_affinity(cpu, task, sleeper, now);
  struct task_struct* current = bpf_get_current_task_btf();
  const __s32 tid = traced_tid(current, current->pid ? thread_of(current) : NULL);
  struct handler* handler = cpu->hard.start ? &cpu->hard : &cpu->soft;
  __u16 cause = tid == DW_IDLE_TID ? DW_BY_IRQ : DW_BY_THREAD;
  if (handler->start) {
    handler->woke_target = true;
    cause = handler->cause;
  }
  const struct draft draft = begin_event(cpu, now);
  if (!draft.event) return;
  draft.event->data[0] = tid;
  draft.event->data[1] = task->thread_info.cpu;
  draft.event->data[2] = is_throttled(task);
  finish_event(draft, DW_EVENT_WAKEUP, (__s32)sleeper->tid, cause);
}

SEC("?tp_btf/sched_migrate_task")
int on_migration(__u64* arguments) {
  const struct thread* thread = thread_of((void*)arguments[0]);
  const __u64 now = thread ? bpf_ktime_get_ns() : 0;
  if (!thread || !is_tracing(now)) return 0;
  send_event(this_cpu(), now, DW_EVENT_MIGRATION, (__s32)thread->tid, 0, (__u32)arguments[1]);
  return 0;
}
