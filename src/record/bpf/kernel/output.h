// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Sends records to user space.
#pragma once

#include "record/bpf/kernel/maps.h"

static __always_inline __u64 ring_fill(void) { return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA); }

// dwell looks at the ring on a timer. Waking it for each record would cost the target a switch.
static __always_inline __u64 wake_flag(__u64 fill) {
  return fill > settings.ring_bytes / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static __always_inline void fill_header(struct dw_header* header, enum dw_type type,
                                        struct task_struct* task, const struct thread* thread,
                                        __u64 ts) {
  *header = (struct dw_header){
      .type = type, .pid = thread->pid, .tid = thread->tid, .born = thread->born, .ts = ts};
  bpf_probe_read_kernel(header->name, sizeof header->name, task->comm);
}

static __always_inline void send_totals(struct task_struct* task, struct thread* thread,
                                        __u32 flags) {
  thread->reported = thread->since;
  struct dw_totals* record = bpf_ringbuf_reserve(&ring, sizeof *record, 0);
  if (!record) {
    count_loss(DW_LOSS_RING_FULL);
    return;
  }
  fill_header(&record->header, DW_TOTALS, task, thread, thread->since);
  record->header.flags = flags;
  record->times = thread->times;
  const bool rouses = shared.dozing && flags && thread->pid == thread->tid;
  bpf_ringbuf_submit(record, rouses ? BPF_RB_FORCE_WAKEUP : wake_flag(ring_fill()));
}

// So that the file is up to date if dwell is killed.
static __always_inline void send_totals_if_due(struct task_struct* task, struct thread* thread) {
  if (thread->since - thread->reported > 500000000) send_totals(task, thread, 0);
}

// The slot to put a record together in. Null, and a counted loss, if the ring is too full: its last
// quarter is kept for totals, which stay exact however many stacks are lost.
static __always_inline struct dw_stack* begin_stack(__u32 slot) {
  if (ring_fill() < settings.ring_bytes / 4 * 3) return bpf_map_lookup_elem(&staging, &slot);
  count_loss(DW_LOSS_RING_FULL);
  return NULL;
}

static __always_inline __u32 slot_on_this_cpu(enum dw_slot slot) {
  return bpf_get_smp_processor_id() * DW_SLOTS_PER_CPU + slot;
}

static __always_inline bool send_stack(struct dw_stack* record, __u64 user_bytes) {
  // A library's file must be opened before it is deleted and unloaded.
  const bool rouses = shared.dozing && (record->header.flags & DW_NEW_CODE);
  const __u64 wake = rouses ? BPF_RB_FORCE_WAKEUP : wake_flag(ring_fill());
  barrier_var(user_bytes);
  if (user_bytes <= settings.stack_bytes &&
      bpf_ringbuf_output(&ring, record, sizeof *record + user_bytes, wake) == 0) {
    return true;
  }
  count_loss(DW_LOSS_RING_FULL);
  return false;
}
