// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the BPF program and its user-space side share. Valid as C and as C++.
#pragma once

#include <linux/types.h>

// In the order of dwell::State.
enum dw_state {
  DW_RUNNING,
  DW_RUNNABLE,
  DW_THROTTLED,
  DW_SLEEPING,
  DW_BLOCKED,
  DW_IOWAIT,
  DW_STOPPED,
  DW_UNKNOWN,
  DW_STATES
};

enum dw_loss {
  DW_LOSS_RING_FULL,
  DW_LOSS_NO_MEMORY,
  DW_LOSS_MISSED_SWITCH,
  DW_LOSS_KEEP_OVER_BUDGET,
  DW_LOSS_TRACE_FULL,
  DW_LOSSES
};

enum {
  DW_PAGE = 4096,
  DW_KERNEL_FRAMES = 96,
  DW_WINDOWS_PER_SECOND = 10,  // Budgets are counted in windows, so a storm is met at once.
  DW_MAX_WIDENING = 10,        // The period doubles at most this often.
};

// Programs that can interrupt one another on a CPU each stage their records in a slot of their own.
enum dw_slot { DW_SLOT_RESUMED, DW_SLOT_WAKING, DW_SLOT_TICK, DW_SLOT_CALL, DW_SLOTS_PER_CPU };

// Fixed before loading, so that the verifier removes what is switched off.
struct dw_settings {
  __u64 period;
  __u64 min_wait;
  __u64 keep_over;
  __u64 ring_bytes;
  __u32 stack_bytes;
  __u32 stacks_per_window;
  __u32 pid_namespace;  // Its inode number.
  __u32 cpus;
  __u32 trace_bits;  // Each CPU's ring holds 1 << trace_bits events. 0 without --trace.
  __u32 long_waits_per_window;
  __u32 excusing;  // Whether the map `work_sites` is in use.
  __u32 unused;
};

// Mapped by both sides while recording.
struct dw_shared {
  // Who becomes a target, besides the threads and children of one.
  __u64 cgroup;
  __u32 everyone;
  __u32 command;    // This process, at its exec.
  __u32 attaching;  // The processes in the map `wanted`.
  __u32 tracing;    // Trace events are wanted from now on.
  __u64 end;        // When the recording ends. Nothing later is counted.

  // The rest changes often, and stays out of the cache line that every switch reads.
  __u64 padding[4];
  __u64 window_start;
  __u32 window_stacks;
  __u32 window_long_waits;
  __u32 widening;  // The period is settings.period << widening.
  __u32 widest;
  __u64 losses[DW_LOSSES];
  __u64 dozing;  // dwell looks seldom, and wants to be woken when code comes or goes.

  // For the iterator that previews what is under way.
  __u64 preview_ts;
  __u64 preview_age;  // Not 0: only waits this old, and each of them once.
  __u64 previews;     // The records that it has sent.
};

enum dw_type { DW_TOTALS, DW_SAMPLE, DW_WAIT, DW_WAKER, DW_CALL };

enum dw_flag {
  DW_LAST = 1,       // Totals: the thread's observed life ends.
  DW_EXEC = 2,       // Totals: it has just finished an exec.
  DW_OPEN = 4,       // Wait: the recording ended first.
  DW_HAS_USER = 8,   // The registers and user bytes are valid.
  DW_NO_STACK = 16,  // The thread moved on while its stack was read.
  DW_PREVIEW = 32,   // Totals or a wait so far. They will be sent again.
  DW_NEW_CODE = 64,  // Its process has mapped code since its last stack, or unmapped some.
};

// Every record says who its thread is, so that losing one never orphans those that follow.
struct dw_header {
  __u32 type;
  __u32 flags;
  __u32 pid;  // In dwell's pid namespace; 0 for a waker that is no target.
  __u32 tid;
  __u64 born;  // When its observed life began.
  __u64 ts;
  char name[16];
};

// Nanoseconds since `born`.
struct dw_times {
  __u64 in_state[DW_STATES];
  __u64 in_short_waits[DW_STATES];  // What min_wait dropped.
  __u64 lost;                       // The weight of records that were not delivered.
};

struct dw_totals {
  struct dw_header header;
  struct dw_times times;
};

struct dw_wait {
  __u64 start;
  __u64 duration;
  __u64 weight;
  __u64 runqueue;
  __u64 throttled;
  __u32 state;
  __u32 tid;
};

// x86-64's struct pt_regs, whose layout is part of the kernel's ABI.
struct dw_registers {
  __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
  __u64 orig_ax, ip, cs, flags, sp, ss;
};

// Followed by the user stack, up to the record's end.
struct dw_stack {
  struct dw_header header;
  // A sample or a call has only a weight. A waker has only the start and tid of the wait that it
  // ends.
  struct dw_wait wait;
  __u64 call_start;  // In a trace, when the system call that it is in began.
  __u64 site;        // Of a long wait that has ended, if waits are excused. See sampling.h.
  __u64 code_pages;  // With DW_NEW_CODE, those of its process.
  struct dw_registers registers;
  __u64 kernel_depth;
  __u64 kernel[DW_KERNEL_FRAMES];
};
