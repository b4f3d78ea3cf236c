// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Block requests in a trace. Those of other tasks are kept too, without a name or a sector: the
// kernel's own threads write the target's data, and a disk's queue is everyone's.
#pragma once

#include "record/bpf/kernel/events.h"

struct submission {
  __u64 queued;
  __u64 dispatched;
  __s32 tid;
  __u32 bytes;
};

// By the address of a bio until it is dispatched, then by that of its request. A bio that is merged
// into another's request is never looked up, and ages out.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, struct submission);
} submissions SEC(".maps");

SEC("?tp_btf/block_getrq")
int on_block_request(__u64* arguments) {
  const __u64 bio = arguments[0];
  struct task_struct* task = bpf_get_current_task_btf();
  const struct submission submission = {.queued = bpf_ktime_get_ns(),
                                        .tid = traced_tid(task, thread_of(task))};
  bpf_map_update_elem(&submissions, &bio, &submission, BPF_ANY);
  return 0;
}

SEC("?tp_btf/block_rq_issue")
int on_block_dispatch(__u64* arguments) {
  const struct request* request = (void*)arguments[0];
  const __u64 key = (__u64)request;
  const __u64 bio = (__u64)request->bio;
  const struct submission* known = bpf_map_lookup_elem(&submissions, &bio);
  if (!known) known = bpf_map_lookup_elem(&submissions, &key);  // It was put back and comes again.
  struct submission submission = {.tid = DW_OTHER_TID};
  if (known) submission = *known;
  submission.dispatched = bpf_ktime_get_ns();
  submission.bytes = request->__data_len;
  bpf_map_delete_elem(&submissions, &bio);
  bpf_map_update_elem(&submissions, &key, &submission, BPF_ANY);
  return 0;
}

SEC("?tp_btf/block_rq_complete")
int on_block_completion(__u64* arguments) {
  const struct request* request = (void*)arguments[0];
  const __u64 key = (__u64)request;
  struct cpu* cpu = this_cpu();
  if (!cpu) return 0;
  // Whoever this handler wakes from here on, the disk woke.
  (cpu->hard.start ? &cpu->hard : &cpu->soft)->cause = DW_BY_DISK;

  const struct submission* submission = bpf_map_lookup_elem(&submissions, &key);
  if (!submission || (__u32)arguments[2] < request->__data_len) return 0;  // Only a part is done.
  const __u64 now = bpf_ktime_get_ns();
  const struct gendisk* disk = request->q->disk;
  const struct draft draft = disk && is_tracing(now) ? begin_event(cpu, now) : (struct draft){};
  if (draft.event) {
    draft.event->data[0] = submission->queued;
    draft.event->data[1] = submission->dispatched;
    draft.event->data[2] = (__u64)disk->major << 32 | (__u32)disk->first_minor;
    draft.event->data[3] = submission->bytes;
    finish_event(draft, DW_EVENT_BLOCK, submission->tid, request->cmd_flags & REQ_OP_MASK);
  }
  bpf_map_delete_elem(&submissions, &key);
  return 0;
}
