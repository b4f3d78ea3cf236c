// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Every difference between kernels that the program knows of. Each is probed, not assumed.
//
// One more is decided in user space: sched_exit_tp (6.16) or a kprobe tells that a thread resumed.
#pragma once

#include "record/bpf/kernel/types.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

// Since 6.18 a CPU limit throttles each task as it returns to user space.
struct task_struct___throttled {
  bool throttled;
};

// Until then it throttles a whole queue, with the tasks on it. The queue's clock counts in both.
// Needs CONFIG_CFS_BANDWIDTH.
struct cfs_rq___throttled {
  int throttle_count;
  __u64 throttled_clock_pelt_time;
};

struct sched_entity___queue {
  struct cfs_rq___throttled* cfs_rq;
};

struct task_struct___queue {
  struct sched_entity___queue se;
  unsigned int policy;
};

// An int until 7.x, and absent without CONFIG_SMP before 6.17.
struct task_struct___on_cpu {
  int on_cpu;
};

#pragma clang attribute pop

static __always_inline bool tasks_are_throttled_singly(void) {
  return bpf_core_field_exists(((struct task_struct___throttled*)0)->throttled);
}

// The queue whose CPU limit applies to the task, if any can.
static __always_inline struct cfs_rq___throttled* throttling_queue(struct task_struct* task) {
  enum { SCHED_FIFO = 1, SCHED_RR = 2, SCHED_DEADLINE = 6 };
  struct task_struct___queue* queued = (void*)task;
  if (!bpf_core_field_exists(((struct cfs_rq___throttled*)0)->throttled_clock_pelt_time)) {
    return NULL;
  }
  const unsigned int policy = queued->policy;
  if (policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE) return NULL;
  return queued->se.cfs_rq;
}

static __always_inline bool is_throttled(struct task_struct* task) {
  if (tasks_are_throttled_singly()) return ((struct task_struct___throttled*)task)->throttled;
  struct cfs_rq___throttled* queue = throttling_queue(task);
  return queue && queue->throttle_count > 0;
}

// How long a queue has been throttled in all, counted when each throttling ends.
struct throttle_clock {
  __u64 queue;  // Readings of different queues cannot be compared. 0 if there is none.
  __u64 ns;
};

static __always_inline struct throttle_clock read_throttle_clock(struct task_struct* task) {
  struct cfs_rq___throttled* queue = throttling_queue(task);
  if (!queue) return (struct throttle_clock){};
  return (struct throttle_clock){(__u64)queue, queue->throttled_clock_pelt_time};
}

static __always_inline bool is_on_cpu(struct task_struct* task) {
  struct task_struct___on_cpu* running = (void*)task;
  if (!bpf_core_field_exists(running->on_cpu)) return task == bpf_get_current_task_btf();
  return BPF_CORE_READ_BITFIELD_PROBED(running, on_cpu) != 0;
}
