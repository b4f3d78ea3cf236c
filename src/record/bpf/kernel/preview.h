// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reports open waits and totals as of shared.preview_ts, and leaves them open. The thread may be
// switching on another CPU meanwhile, so nothing that its switches use is written here.
#pragma once

#include "record/bpf/kernel/output.h"
#include "record/bpf/kernel/stacks.h"
#include "record/bpf/kernel/states.h"

// Returns whether it was sent.
static __always_inline bool preview_wait(struct task_struct* task, const struct thread* thread,
                                         __u64 start) {
  struct dw_stack* record = begin_stack(settings.cpus * DW_SLOTS_PER_CPU);
  if (!record) return false;
  record->wait = wait_between(task, thread, start, shared.preview_ts);
  if (record->wait.state == DW_RUNNING) return false;
  record->wait.weight = record->wait.duration;
  fill_header(&record->header, DW_WAIT, task, thread, shared.preview_ts);
  record->header.flags = DW_OPEN | DW_PREVIEW;
  const __u64 user_bytes = take_remote_stack(task, record);
  // If it has moved on, it has sent this wait itself.
  if (is_on_cpu(task) || thread->since != start || !send_stack(record, user_bytes)) return false;
  __sync_fetch_and_add(&shared.previews, 1);
  return true;
}

static __always_inline void preview_totals(struct task_struct* task, const struct thread* thread) {
  struct dw_totals* record = bpf_ringbuf_reserve(&ring, sizeof *record, 0);
  if (!record) {
    count_loss(DW_LOSS_RING_FULL);
    return;
  }
  record->times = thread->times;
  // Not thread->since, which a switch could have moved on since the copy.
  __u64 counted_to = thread->born;
#pragma unroll
  for (int state = 0; state < DW_STATES; ++state) counted_to += record->times.in_state[state];
  const struct dw_wait rest = wait_between(task, thread, counted_to, shared.preview_ts);
  if (rest.state == DW_RUNNING) {
    record->times.in_state[DW_RUNNING] += rest.duration;
  } else {
    add_wait(record->times.in_state, &rest);
    if (rest.duration < settings.min_wait) add_wait(record->times.in_short_waits, &rest);
  }
  fill_header(&record->header, DW_TOTALS, task, thread, counted_to + rest.duration);
  record->header.flags = DW_PREVIEW;
  bpf_ringbuf_submit(record, wake_flag(ring_fill()));
  __sync_fetch_and_add(&shared.previews, 1);
}

SEC("iter.s/task")
int preview_threads(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  struct thread* thread = thread_of(task);
  if (!thread) return 0;
  const __u64 least_age = shared.preview_age;
  const __u64 start = thread->since;
  const __u64 age = thread->state == DW_RUNNING ? 0 : elapsed(start, shared.preview_ts);
  if (!least_age) {
    preview_totals(task, thread);
  } else if (thread->overdue == start || ring_fill() > settings.ring_bytes / 2) {
    return 0;  // The next round will find those that there is no room for now.
  }
  if (!age || age < least_age || age < settings.min_wait) return 0;
  if (!preview_wait(task, thread, start) || !least_age) return 0;
  thread->overdue = start;
  preview_totals(task, thread);
  return 0;
}
