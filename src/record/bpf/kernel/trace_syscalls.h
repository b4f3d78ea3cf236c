// SPDX-License-Identifier: MIT OR GPL-2.0-only
// System calls in a trace: every entry and exit, and the caller's stack for a sample of them.
#pragma once

#include "record/bpf/kernel/events.h"
#include "record/bpf/kernel/output.h"
#include "record/bpf/kernel/sampling.h"
#include "record/bpf/kernel/stacks.h"

static __always_inline void trace_entry(struct task_struct* task, struct thread* thread,
                                        const struct dw_registers* saved, __u64 ts, __u16 flags) {
  thread->call_start = ts;
  thread->may_be_in_call = false;
  const struct draft draft = begin_event(this_cpu(), ts);
  if (!draft.event) return;
  __u64* argument = draft.event->data;
  if (task->thread_info.status & TS_COMPAT) {
    flags |= DW_CALL_32_BIT;
    argument[0] = (__u32)saved->bx;
    argument[1] = (__u32)saved->cx;
    argument[3] = (__u32)saved->si;
    argument[4] = (__u32)saved->di;
    argument[5] = (__u32)saved->bp;
  } else {
    argument[0] = saved->di;
    argument[1] = saved->si;
    argument[3] = saved->r10;
    argument[4] = saved->r8;
    argument[5] = saved->r9;
  }
  argument[2] = saved->dx;
  finish_event(draft, DW_EVENT_ENTER, (__s32)thread->tid,
               lesser(saved->orig_ax, DW_CALL_NUMBER) | flags);
}

// The call in which a thread is found asleep. A futex wake can be matched to it only if it is known
// from the start.
static __always_inline void trace_call_under_way(struct task_struct* task, struct thread* thread) {
  const struct dw_registers* saved = (void*)bpf_task_pt_regs(task);
  if ((task->flags & (PF_KTHREAD | PF_IO_WORKER)) || (__s64)saved->orig_ax < 0) return;
  trace_entry(task, thread, saved, thread->born, DW_CALL_CLIPPED);
}

SEC("?tp_btf/sys_enter")
int on_syscall_entry(__u64* arguments) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct thread* thread = thread_of(task);
  if (!thread) return 0;
  const __u64 now = bpf_ktime_get_ns();
  if (is_tracing(now)) trace_entry(task, thread, (void*)arguments[0], now, 0);
  return 0;
}

SEC("?tp_btf/sys_exit")
int on_syscall_exit(__u64* arguments) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct thread* thread = thread_of(task);
  if (!thread) return 0;
  const __u64 now = bpf_ktime_get_ns();
  if (!is_tracing(now)) return 0;
  if (thread->may_be_in_call) {
    trace_entry(task, thread, (void*)arguments[0], thread->born, DW_CALL_CLIPPED);
  }
  send_event(this_cpu(), now, DW_EVENT_EXIT, (__s32)thread->tid, 0, arguments[1]);

  const __u64 start = thread->call_start;
  thread->call_start = 0;
  if (!start || now - start < settings.min_wait) return 0;
  const __u64 weight = weigh(&thread->calls, now - start, lasts_long(now - start));
  struct dw_stack* record = weight ? begin_stack(slot_on_this_cpu(DW_SLOT_CALL)) : NULL;
  if (!record) return 0;
  fill_header(&record->header, DW_CALL, task, thread, now);
  record->wait = (struct dw_wait){.weight = weight};
  record->call_start = start;
  record->kernel_depth = 0;
  send_stack(record, take_own_user_stack(task, record));
  return 0;
}
