// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The program's state.
#pragma once

#include "record/bpf/kernel/compat.h"
#include "record/bpf/records.h"
#include "record/bpf/strata.h"

const volatile struct dw_settings settings SEC(".rodata.settings") = {};
volatile struct dw_shared shared SEC(".data.shared") = {};

// A target thread. Having one of these is what makes a task a target.
struct thread {
  __u32 state;   // DW_RUNNING, or the state in which it left the CPU.
  __u32 closed;  // Its last totals are sent, or about to be.
  __u64 since;   // Time up to here is in `times`.
  __u64 woken;   // The last wake-up since it came on the CPU, or 0.
  __u64 ran;     // The kernel's count of its CPU time when it last left the CPU.

  // As of when it became runnable.
  struct throttle_clock throttle_clock;
  bool throttled;
  bool fresh;  // It was adopted in mid-flight and has not switched since.

  // See sampling.h.
  __u64 weighed;  // The running time that its CPU samples are to have covered.
  __s64 drift;    // How far that was behind the exact total, after the last one.
  struct sampler waits;

  // For a trace.
  struct sampler calls;
  __u64 call_start;  // 0 outside a system call.
  __u64 affinity;    // A digest of the one that was last sent, and when.
  __u64 affinity_ts;
  bool may_be_in_call;  // In one that began before its observed life.

  __u64 reported;
  __u64 overdue;  // The start of the last wait that was previewed for its age.
  struct dw_times times;
  struct dw_wait chosen;  // Has a weight between switch-in and the taking of its stack.
  __u64 born;
  __u64 code_pages;  // Those of its process, at its last stack.
  __u64 groups;      // Its set of cgroups when it was last found to be in the target's.
  __u32 pid;
  __u32 tid;
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct thread);
} threads SEC(".maps");

// An interrupt handler that is running.
struct handler {
  __u64 start;  // 0 if there is none.
  __u16 cause;  // What a wake-up from it is put down to.
  bool woke_target;
};

struct cpu {
  __u64 last_tick;
  int switched_to;
  bool stack_wanted;  // Of the thread that is being switched in.

  // For a trace.
  bool announced;  // The trace has told who has this CPU:
  __s32 occupant;
  __u64 events;
  struct handler hard;
  struct handler soft;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct cpu);
} cpus SEC(".maps");

// The processes of -p, while dwell attaches to them.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 65536);
  __type(key, __u32);
  __type(value, __u32);
} wanted SEC(".maps");

// The sites at which user space has found long waits to be for work, and until when that holds.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, __u64);
} work_sites SEC(".maps");

// Where a dw_stack is put together. Per-CPU values stop at 32 KB, so this is a plain array, with
// DW_SLOTS_PER_CPU for each CPU and a last one for the iterator. User space sets both sizes.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(key_size, sizeof(__u32));
} staging SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

static __always_inline struct thread* thread_of(struct task_struct* task) {
  struct thread* thread = bpf_task_storage_get(&threads, task, NULL, 0);
  if (!thread || thread->closed) return NULL;
  // A main thread whose id another has taken in an exec ends with the totals of its exit. Its last
  // switch can come after the new life has begun.
  return thread->pid == thread->tid && task->pid != task->tgid ? NULL : thread;
}

static __always_inline struct cpu* this_cpu(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&cpus, &only);
}

static __always_inline void count_loss(enum dw_loss cause) {
  __sync_fetch_and_add(&shared.losses[cause], 1);
}

static __always_inline __u64 lesser(__u64 a, __u64 b) { return a < b ? a : b; }
static __always_inline __u64 elapsed(__u64 from, __u64 to) { return to > from ? to - from : 0; }

static __always_inline bool has_ended(__u64 now) { return shared.end && now >= shared.end; }
