// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The events of --trace, as the BPF program writes them. Valid as C and as C++.
//
// Each CPU has a ring of its own in a mapped array, which the program writes without a helper call
// or a lock. A slot is ready when its `lap` is that of its place in the stream.
#pragma once

#include <linux/types.h>

enum dw_event_type {
  DW_EVENT_SWITCH,     // tid: who leaves; small: its state, or DW_NO_STATE; data[0]: who comes.
  DW_EVENT_FOUND,      // small: the state; data[0]: the CPU.
  DW_EVENT_WAKEUP,     // small: a dw_cause; data: the current task, the CPU, whether throttled.
  DW_EVENT_MIGRATION,  // data[0]: the CPU.
  DW_EVENT_AFFINITY,   // data: the mask.
  DW_EVENT_ENTER,      // small: the number, and dw_call_flags; data: the arguments.
  DW_EVENT_EXIT,       // data[0]: the result.
  DW_EVENT_IRQ,        // small: a dw_irq_type; tid: its number; data[0]: its start; then its name.
  DW_EVENT_BLOCK,      // small: the op; data: queued, dispatched, device, bytes.
  DW_EVENT_GAP,
};

// In the order of dwell::WakerKind.
enum dw_cause { DW_BY_THREAD, DW_BY_TIMER, DW_BY_DISK, DW_BY_NETWORK, DW_BY_IRQ };

enum dw_irq_type { DW_IRQ_DEVICE, DW_IRQ_VECTOR, DW_IRQ_SOFT };
enum dw_call_flags { DW_CALL_NUMBER = 0x3fff, DW_CALL_CLIPPED = 0x4000, DW_CALL_32_BIT = 0x8000 };
enum { DW_IDLE_TID = 0, DW_OTHER_TID = -1, DW_NO_STATE = 0xffff, DW_EVENT_WORDS = 6 };

struct dw_event {
  __u64 ts;
  __s32 tid;
  __u16 small;
  __u8 type;
  __u8 lap;
  __u64 data[DW_EVENT_WORDS];
};

// Of one CPU's ring, in a cache line of its own.
struct dw_tail {
  __u64 events;      // How many user space has read.
  __u64 overflowed;  // Events have been lost since the last one that was written.
  __u64 padding[6];
};
