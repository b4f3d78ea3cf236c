// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel side of the bpf backend: its entry points.
//
// A switch only updates totals and decides whether the wait that ends gets a stack. If so, the
// stack is taken a moment later, in the resumed thread, whose memory can then be read.
#include "record/bpf/kernel/maps.h"
#include "record/bpf/kernel/output.h"
#include "record/bpf/kernel/preview.h"
#include "record/bpf/kernel/sampling.h"
#include "record/bpf/kernel/stacks.h"
#include "record/bpf/kernel/states.h"
#include "record/bpf/kernel/targets.h"
#include "record/bpf/kernel/trace_block.h"
#include "record/bpf/kernel/trace_interrupts.h"
#include "record/bpf/kernel/trace_scheduler.h"
#include "record/bpf/kernel/trace_syscalls.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __always_inline bool is_leaving_for_good(struct task_struct* task, struct thread* thread) {
  if (task->__state == TASK_DEAD) return true;
  if (!shared.cgroup || thread->groups == (__u64)task->cgroups) return false;
  const __u64 groups = (__u64)task->cgroups;
  if (!is_member(task)) return true;
  thread->groups = groups;
  return false;
}

static __always_inline void switch_out(struct task_struct* task, struct thread* thread,
                                       bool preempted, __u64 now) {
  if (has_ended(now)) {
    if (!claim_closing(thread)) return;
    end_run(task, thread, shared.end);
    send_totals(task, thread, DW_LAST);
    return;
  }
  end_run(task, thread, now);
  if (is_leaving_for_good(task, thread)) {
    release(task, thread, 0);
    return;
  }
  begin_wait(task, thread, preempted);
  send_totals_if_due(task, thread);
}

static __always_inline void switch_in(struct cpu* cpu, struct task_struct* task,
                                      struct thread* thread, __u64 now) {
  const bool ended = has_ended(now);
  if (ended && !claim_closing(thread)) return;
  cpu->stack_wanted = begin_run(task, thread, ended ? shared.end : now) || ended;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64* arguments) {
  const bool preempted = (bool)arguments[0];
  struct task_struct* prev = (void*)arguments[1];
  struct task_struct* next = (void*)arguments[2];
  struct cpu* cpu = this_cpu();
  if (!cpu) return 0;
  cpu->switched_to = next->pid;
  struct thread* leaving = prev->pid ? thread_of(prev) : NULL;
  struct thread* coming = next->pid ? thread_of(next) : NULL;
  // A trace also tells when a CPU falls idle and when it is needed again, if not by whom.
  if (!leaving && !coming && !(settings.trace_bits && (!prev->pid || !next->pid))) return 0;
  const __u64 now = bpf_ktime_get_ns();
  if (is_tracing(now)) {
    const bool stays = leaving && !is_leaving_for_good(prev, leaving);
    if (stays) trace_affinity(cpu, prev, leaving, now);
    trace_switch(cpu, now, traced_tid(prev, leaving),
                 stays ? off_cpu_state(prev, preempted) : DW_NO_STATE, traced_tid(next, coming));
  }
  if (leaving) switch_out(prev, leaving, preempted, now);
  if (coming) switch_in(cpu, next, coming, now);
  return 0;
}

// Attached only for --cgroup: a task that has joined the group becomes a target as it next runs.
SEC("tp_btf/sched_switch")
int on_switch_in_cgroup(__u64* arguments) {
  struct task_struct* next = (void*)arguments[2];
  if (!next->pid || bpf_task_storage_get(&threads, next, NULL, 0) || !is_member(next)) return 0;
  struct thread* thread = adopt(next, DW_RUNNING, bpf_ktime_get_ns());
  if (thread) introduce(next, thread, 0);
  return 0;
}

// The kernel does not report every switch. The thread's own return from its wait does as well.
static __always_inline void notice_unreported_switch(struct cpu* cpu, struct task_struct* task) {
  cpu->switched_to = task->pid;
  struct thread* thread = thread_of(task);
  if (!thread || thread->state == DW_RUNNING) return;
  const __u64 now = bpf_ktime_get_ns();
  if (is_tracing(now)) trace_occupant(cpu, now, (__s32)thread->tid);
  switch_in(cpu, task, thread, now);
}

static __always_inline void resumed(void* context) {
  struct cpu* cpu = this_cpu();
  struct task_struct* task = bpf_get_current_task_btf();
  if (!cpu) return;
  if (cpu->switched_to != task->pid) notice_unreported_switch(cpu, task);
  if (!cpu->stack_wanted) return;
  cpu->stack_wanted = false;
  struct thread* thread = bpf_task_storage_get(&threads, task, NULL, 0);
  if (!thread) return;
  struct dw_stack* record =
      thread->chosen.weight ? begin_stack(slot_on_this_cpu(DW_SLOT_RESUMED)) : NULL;
  if (record) {
    fill_header(&record->header, DW_WAIT, task, thread, thread->since);
    if (thread->closed) record->header.flags = DW_OPEN;
    record->wait = thread->chosen;
    record->call_start = thread->call_start;
    record->site = settings.excusing && lasts_long(record->wait.duration) ? site_of(task) : 0;
    if (send_stack(record, take_own_stack(context, task, thread, record)))
      thread->chosen.weight = 0;
  }
  give_up_chosen(thread);
  if (thread->closed) send_totals(task, thread, DW_LAST);
}

SEC("tp_btf/sched_exit_tp")
int on_resumed(void* context) {
  resumed(context);
  return 0;
}

SEC("kprobe")
int on_finish_task_switch(void* context) {
  resumed(context);
  return 0;
}

SEC("tp_btf/sched_waking")
int on_waking(__u64* arguments) {
  struct task_struct* task = (void*)arguments[0];
  struct thread* sleeper = thread_of(task);
  if (!sleeper) return 0;
  const __u64 now = bpf_ktime_get_ns();
  sleeper->woken = now;
  if (has_ended(now)) return 0;
  if (is_tracing(now)) trace_wakeup(task, sleeper, now);
  if (!is_asleep(sleeper->state)) return 0;
  note_runnable(task, sleeper);
  const __u64 slept = elapsed(sleeper->since, now);
  if (!is_due(&sleeper->waits, slept, is_long_wait(task, sleeper->state, slept, 0))) return 0;

  struct dw_stack* record = begin_stack(slot_on_this_cpu(DW_SLOT_WAKING));
  if (!record) return 0;
  record->wait = (struct dw_wait){.start = sleeper->since, .tid = sleeper->tid};
  struct task_struct* current = bpf_get_current_task_btf();
  struct thread* waker = thread_of(current);
  if (waker) {
    fill_header(&record->header, DW_WAKER, current, waker, now);
    send_stack(record, take_own_stack(arguments, current, waker, record));
  } else {
    // Of another task only the kernel frames leave the kernel, to tell a timer from a disk.
    record->header = (struct dw_header){.type = DW_WAKER, .ts = now};
    take_own_kernel_stack(arguments, record);
    send_stack(record, 0);
  }
  return 0;
}

// A timer on each CPU, rather than one per thread, which every switch would have to reprogram.
SEC("perf_event")
int on_tick(void* context) {
  struct cpu* cpu = this_cpu();
  if (!cpu) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const __u64 since_tick = cpu->last_tick ? now - cpu->last_tick : settings.period;
  cpu->last_tick = now;
  advance_window(now);

  struct task_struct* task = bpf_get_current_task_btf();
  struct thread* thread = task->pid ? thread_of(task) : NULL;
  if (is_tracing(now)) trace_occupant(cpu, now, traced_tid(task, thread));
  if (!thread || thread->state != DW_RUNNING || has_ended(now)) return 0;
  // A late tick, as when a hypervisor held the CPU, stands for all that the thread ran meanwhile.
  const __u64 run = elapsed(thread->since, now);
  const __u64 weight = weigh_tick(thread, lesser(since_tick, run + settings.period),
                                  thread->times.in_state[DW_RUNNING] + run);
  struct dw_stack* record = weight ? begin_stack(slot_on_this_cpu(DW_SLOT_TICK)) : NULL;
  bool sent = false;
  if (record) {
    fill_header(&record->header, DW_SAMPLE, task, thread, now);
    record->wait = (struct dw_wait){.weight = weight};
    sent = send_stack(record, take_own_stack(context, task, thread, record));
  }
  if (!sent) thread->times.lost += weight;
  if (thread->chosen.weight || thread->closed) return 0;  // This tick interrupted resumed().
  add_time(thread, DW_RUNNING, now);
  send_totals_if_due(task, thread);
  return 0;
}

// Unlike sched_process_fork, this also sees the threads that io_uring starts.
SEC("tp_btf/task_newtask")
int on_new_task(__u64* arguments) {
  struct task_struct* child = (void*)arguments[0];
  struct task_struct* parent = bpf_get_current_task_btf();
  if (shared.cgroup ? !is_member(child) : !thread_of(parent) && !is_wanted(parent)) return 0;
  struct thread* thread = adopt(child, DW_RUNNABLE, bpf_ktime_get_ns());
  if (!thread) return 0;
  thread->may_be_in_call = false;
  introduce(child, thread, 0);
  return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64* arguments) {
  struct task_struct* task = (void*)arguments[0];
  struct thread* thread = thread_of(task);
  const __u64 now = bpf_ktime_get_ns();
  if (has_ended(now)) return 0;
  if (thread) {
    end_run(task, thread, now);
    if (thread->tid == thread->pid) {
      send_totals(task, thread, DW_EXEC);
      return 0;
    }
    release(task, thread, DW_EXEC);  // It has taken over the main thread's tid, as a new thread.
  } else if (shared.command && visible_pid(task) == shared.command) {
    shared.command = 0;
  } else if (!is_member(task)) {
    return 0;
  }
  thread = adopt(task, DW_RUNNING, now);
  if (thread) introduce(task, thread, DW_EXEC);
  return 0;
}

// A main thread that another's exec ends may lose its tid before its last switch.
SEC("tp_btf/sched_process_exit")
int on_exit(__u64* arguments) {
  struct task_struct* task = (void*)arguments[0];
  struct thread* thread = task->pid == task->tgid ? thread_of(task) : NULL;
  const __u64 now = bpf_ktime_get_ns();
  if (!thread || has_ended(now)) return 0;
  end_run(task, thread, now);
  send_totals(task, thread, 0);
  return 0;
}

static __always_inline __u32 present_state(struct task_struct* task) {
  return is_on_cpu(task) ? DW_RUNNING : off_cpu_state(task, false);
}

// A wait that is under way gets its stack like any other: when it ends, or the recording does.
SEC("iter/task")
int adopt_existing(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || task->exit_state || !is_wanted(task)) return 0;
  if (bpf_task_storage_get(&threads, task, NULL, 0)) return 0;
  struct thread* thread = adopt(task, present_state(task), bpf_ktime_get_ns());
  if (!thread) return 0;
  // If it went to sleep just before it was stored, no switch would ever correct us.
  const __u32 state = present_state(task);
  if (thread->fresh) thread->state = state;
  introduce(task, thread, 0);
  return 0;
}

SEC("iter.s/task")
int close_remaining(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  const unsigned long switches = task->nvcsw + task->nivcsw;
  struct thread* thread = thread_of(task);
  if (!thread || !claim_closing(thread)) return 0;
  const bool sleeps = is_asleep(present_state(task));
  if (sleeps && thread->woken <= thread->since) thread->woken = 0;  // That one did not end this.
  if (thread->state == DW_RUNNING && sleeps) {
    begin_run(task, thread, shared.end);  // Its switch-out was not reported.
  } else if (thread->state == DW_RUNNING) {
    add_time(thread, DW_RUNNING, shared.end);
  } else if (end_wait(task, thread, shared.end)) {
    struct dw_stack* record = begin_stack(settings.cpus * DW_SLOTS_PER_CPU);
    if (record) {
      fill_header(&record->header, DW_WAIT, task, thread, thread->since);
      record->header.flags = DW_OPEN;
      record->wait = thread->chosen;
      record->call_start = thread->call_start;
      const __u64 user_bytes = take_remote_stack(task, record);
      if (is_on_cpu(task) || task->nvcsw + task->nivcsw != switches) {
        record->header.flags |= DW_NO_STACK;
      }
      if (send_stack(record, user_bytes)) thread->chosen.weight = 0;
    }
    give_up_chosen(thread);
  }
  send_totals(task, thread, DW_LAST);
  return 0;
}
