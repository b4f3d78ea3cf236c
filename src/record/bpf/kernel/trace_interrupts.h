// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Interrupts in a trace. They also tell what ended a wait: a timer, a disk or the network.
#pragma once

#include "record/bpf/kernel/events.h"

static __always_inline void enter_handler(struct handler* handler, enum dw_cause cause) {
  *handler = (struct handler){.start = bpf_ktime_get_ns(), .cause = cause};
}

// Keeps the run if it interrupted or woke a target. `name` may be null.
static __always_inline void leave_handler(struct cpu* cpu, struct handler* handler,
                                          enum dw_irq_type type, __s32 number, const char* name) {
  const __u64 start = handler->start;
  handler->start = 0;
  if (!start) return;
  if (!shared.everyone && !handler->woke_target && !thread_of(bpf_get_current_task_btf())) return;
  const __u64 now = bpf_ktime_get_ns();
  const struct draft draft = is_tracing(now) ? begin_event(cpu, now) : (struct draft){};
  if (!draft.event) return;
  draft.event->data[0] = start;
  draft.event->data[1] = 0;
  if (name) {
    bpf_probe_read_kernel_str(draft.event->data + 1, (DW_EVENT_WORDS - 1) * sizeof(__u64), name);
  }
  finish_event(draft, DW_EVENT_IRQ, number, type);
}

SEC("?tp_btf/irq_handler_entry")
int on_irq_entry(void* context) {
  struct cpu* cpu = this_cpu();
  if (cpu) enter_handler(&cpu->hard, DW_BY_IRQ);
  return 0;
}

SEC("?tp_btf/irq_handler_exit")
int on_irq_exit(__u64* arguments) {
  const struct irqaction* action = (void*)arguments[1];
  struct cpu* cpu = this_cpu();
  if (cpu) leave_handler(cpu, &cpu->hard, DW_IRQ_DEVICE, (__s32)arguments[0], action->name);
  return 0;
}

// User space attaches these two to each of the processor's own vectors that the kernel traces.
SEC("?raw_tp")
int on_vector_entry(__u64* arguments) {
  struct cpu* cpu = this_cpu();
  const bool is_timer = (__u32)arguments[0] == LOCAL_TIMER_VECTOR;
  if (cpu) enter_handler(&cpu->hard, is_timer ? DW_BY_TIMER : DW_BY_IRQ);
  return 0;
}

SEC("?raw_tp")
int on_vector_exit(__u64* arguments) {
  struct cpu* cpu = this_cpu();
  if (cpu) leave_handler(cpu, &cpu->hard, DW_IRQ_VECTOR, (__s32)arguments[0], NULL);
  return 0;
}

static __always_inline enum dw_cause cause_of_softirq(__u32 number) {
  switch (number) {
    case TIMER_SOFTIRQ:
    case HRTIMER_SOFTIRQ: return DW_BY_TIMER;
    case NET_TX_SOFTIRQ:
    case NET_RX_SOFTIRQ: return DW_BY_NETWORK;
    case BLOCK_SOFTIRQ: return DW_BY_DISK;
    default: return DW_BY_IRQ;
  }
}

SEC("?tp_btf/softirq_entry")
int on_softirq_entry(__u64* arguments) {
  struct cpu* cpu = this_cpu();
  if (cpu) enter_handler(&cpu->soft, cause_of_softirq(arguments[0]));
  return 0;
}

SEC("?tp_btf/softirq_exit")
int on_softirq_exit(__u64* arguments) {
  struct cpu* cpu = this_cpu();
  if (cpu) leave_handler(cpu, &cpu->soft, DW_IRQ_SOFT, (__s32)arguments[0], NULL);
  return 0;
}
