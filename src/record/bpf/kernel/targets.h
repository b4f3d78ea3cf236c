// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Which tasks are targets, and how one becomes a target.
#pragma once

#include "record/bpf/kernel/maps.h"
#include "record/bpf/kernel/output.h"
#include "record/bpf/kernel/states.h"
#include "record/bpf/kernel/trace_scheduler.h"
#include "record/bpf/kernel/trace_syscalls.h"

enum { MAX_PID_LEVELS = 33, MAX_CGROUP_DEPTH = 32 };

struct id_search {
  struct pid* pid;
  __u32 found;
};

static long try_pid_level(__u32 level, struct id_search* search) {
  struct upid* number = (void*)search->pid + bpf_core_field_offset(search->pid->numbers) +
                        (__u64)level * bpf_core_type_size(struct upid);
  if (BPF_CORE_READ(number, ns, ns.inum) != settings.pid_namespace) return 0;
  search->found = BPF_CORE_READ(number, nr);
  return 1;
}

// The task's id as dwell sees it, or 0 if it is outside dwell's pid namespace.
static __always_inline __u32 visible_id(struct task_struct* task) {
  struct id_search search = {BPF_CORE_READ(task, thread_pid), 0};
  struct pid* pid = search.pid;
  bpf_loop(lesser(BPF_CORE_READ(pid, level) + 1, MAX_PID_LEVELS), try_pid_level, &search, 0);
  return search.found;
}

static __always_inline __u32 visible_pid(struct task_struct* task) {
  return visible_id(task->group_leader);
}

// A global function, so that the verifier walks its loop once and not at every use.
__noinline int is_in_target_cgroup(__u64 group_address) {
  struct cgroup* group = (void*)group_address;
  for (int depth = 0; depth < MAX_CGROUP_DEPTH && group; ++depth) {
    if (BPF_CORE_READ(group, kn, id) == shared.cgroup) return 1;
    group = BPF_CORE_READ(group, self.parent, cgroup);
  }
  return 0;
}

static __always_inline bool is_member(struct task_struct* task) {
  return shared.cgroup && is_in_target_cgroup((__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp));
}

// Whether the task is a target in its own right, rather than by descent from one.
static __always_inline bool is_wanted(struct task_struct* task) {
  if (shared.everyone || is_member(task)) return true;
  if (!shared.attaching) return false;
  const __u32 pid = visible_pid(task);
  return bpf_map_lookup_elem(&wanted, &pid) != NULL;
}

// Begins an observed life. Null if the task cannot be a target.
static __always_inline struct thread* adopt(struct task_struct* task, __u32 state, __u64 now) {
  const __u32 tid = task->pid ? visible_id(task) : 0;  // Pid 0 is a CPU's idle task.
  if (!tid || has_ended(now)) return NULL;
  const __u32 pid = visible_pid(task);
  // It is set up before it is stored, since the task may be switching on another CPU.
  struct thread first = {.state = state,
                         .since = now,
                         .ran = task->se.sum_exec_runtime,
                         .fresh = true,
                         .may_be_in_call = true,
                         .born = now,
                         .pid = pid,
                         .tid = tid};
  note_runnable(task, &first);
  draw_next_point(&first.waits, settings.period);
  draw_next_point(&first.calls, settings.period);
  struct thread* thread =
      bpf_task_storage_get(&threads, task, &first, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!thread) count_loss(DW_LOSS_NO_MEMORY);
  return thread;
}

// Tells user space of a thread that has just been adopted.
static __always_inline void introduce(struct task_struct* task, struct thread* thread,
                                      __u32 flags) {
  send_totals(task, thread, flags);
  if (!is_tracing(thread->born)) return;
  trace_found(task, thread);
  if (is_asleep(thread->state)) trace_call_under_way(task, thread);
}

// Ends an observed life, of a thread that is on the CPU. It may be adopted again.
static __always_inline void release(struct task_struct* task, struct thread* thread, __u32 flags) {
  // In an exec, a tick can interrupt us. Its sample would follow the last totals, as a new thread.
  thread->closed = 1;
  barrier();
  send_totals(task, thread, DW_LAST | flags);
  bpf_task_storage_delete(&threads, task);
}
