// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's fields that we read. libbpf finds their offsets when it loads the program, so the
// build needs no kernel's headers or BTF. Those that only some kernels have are in compat.h.
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct kernfs_node {
  __u64 id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct mm_struct {
  unsigned long exec_vm;
  unsigned long end_code;
  unsigned long start_stack;
};

struct thread_struct {
  unsigned long fsbase;
};

struct sched_entity {
  __u64 sum_exec_runtime;
};

struct thread_info {
  __u32 status;
  __u32 cpu;
};

struct cpumask {
  unsigned long bits[1];
};

struct task_struct {
  struct thread_info thread_info;
  struct cpumask cpus_mask;
  int nr_cpus_allowed;
  unsigned int __state;
  unsigned int flags;
  int exit_state;
  int pid;
  int tgid;
  char comm[16];
  unsigned long nvcsw;
  unsigned long nivcsw;
  unsigned in_iowait : 1;
  unsigned frozen : 1;
  struct sched_entity se;
  struct thread_struct thread;
  struct mm_struct* mm;
  struct pid* thread_pid;
  struct task_struct* group_leader;
  struct css_set* cgroups;
};

struct irqaction {
  const char* name;
};

struct gendisk {
  int major;
  int first_minor;
};

struct request_queue {
  struct gendisk* disk;
};

struct request {
  struct request_queue* q;
  unsigned int cmd_flags;
  unsigned int __data_len;
  struct bio* bio;
};

struct bpf_iter__task {
  struct task_struct* task;
};

#pragma clang attribute pop

enum {
  TASK_INTERRUPTIBLE = 0x1,
  TASK_STOPPED = 0x4,
  TASK_TRACED = 0x8,
  TASK_PARKED = 0x40,
  TASK_DEAD = 0x80,
  TASK_WAKING = 0x200,
  TASK_NOLOAD = 0x400,
  TASK_NEW = 0x800,
  TASK_FROZEN = 0x8000,

  PF_IO_WORKER = 0x10,
  PF_KTHREAD = 0x200000,
  TS_COMPAT = 0x2,

  LOCAL_TIMER_VECTOR = 0xec,
  TIMER_SOFTIRQ = 1,
  NET_TX_SOFTIRQ = 2,
  NET_RX_SOFTIRQ = 3,
  BLOCK_SOFTIRQ = 4,
  HRTIMER_SOFTIRQ = 8,

  REQ_OP_MASK = 0xff,
};
