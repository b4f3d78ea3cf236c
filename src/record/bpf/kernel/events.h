// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Writes trace events into this CPU's ring.
#pragma once

#include "record/bpf/kernel/maps.h"
#include "record/bpf/trace_records.h"

// User space sets the sizes of both.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct dw_event);
} events SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct dw_tail);
} event_tails SEC(".maps");

// A slot that is being filled. Every one that is taken must be finished, or the reader stalls.
struct draft {
  struct dw_event* event;
  __u8 lap;
};

static __always_inline bool is_tracing(__u64 now) {
  return settings.trace_bits && shared.tracing && !has_ended(now);
}

static __always_inline struct draft take_slot(struct cpu* cpu, __u32 number, __u64 ts) {
  // Atomic, since an interrupt on this CPU may take a slot too.
  const __u64 place = __sync_fetch_and_add(&cpu->events, 1);
  const __u32 index = (number << settings.trace_bits) + (place & ((1U << settings.trace_bits) - 1));
  struct dw_event* event = bpf_map_lookup_elem(&events, &index);
  if (event) event->ts = ts;
  return (struct draft){event, (place >> settings.trace_bits) + 1};
}

static __always_inline void finish_event(struct draft draft, enum dw_event_type type, __s32 tid,
                                         __u16 small) {
  draft.event->tid = tid;
  draft.event->small = small;
  draft.event->type = type;
  barrier();
  draft.event->lap = draft.lap;
}

// Its event is null, and counted as lost, if the ring is full.
static __always_inline struct draft begin_event(struct cpu* cpu, __u64 ts) {
  enum { FOR_INTERRUPTS = 16 };
  const __u32 number = bpf_get_smp_processor_id();
  struct dw_tail* tail = bpf_map_lookup_elem(&event_tails, &number);
  if (!cpu || !tail) return (struct draft){};
  // After a loss the ring must half empty, so that one long gap takes the place of many short ones.
  const __u64 room = (1ULL << (settings.trace_bits - (tail->overflowed & 1))) - FOR_INTERRUPTS;
  if (cpu->events - tail->events >= room) {
    tail->overflowed = true;
    count_loss(DW_LOSS_TRACE_FULL);
    return (struct draft){};
  }
  if (tail->overflowed) {
    tail->overflowed = false;
    cpu->announced = false;
    const struct draft gap = take_slot(cpu, number, ts);
    if (gap.event) finish_event(gap, DW_EVENT_GAP, 0, 0);
  }
  return take_slot(cpu, number, ts);
}

// An event with at most one word of data.
static __always_inline void send_event(struct cpu* cpu, __u64 ts, enum dw_event_type type,
                                       __s32 tid, __u16 small, __u64 word) {
  const struct draft draft = begin_event(cpu, ts);
  if (!draft.event) return;
  draft.event->data[0] = word;
  finish_event(draft, type, tid, small);
}

static __always_inline __s32 traced_tid(struct task_struct* task, const struct thread* thread) {
  return thread ? (__s32)thread->tid : task->pid ? DW_OTHER_TID : DW_IDLE_TID;
}
