// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Block requests in a trace. Besides the target's, two kinds concern it and are kept without a name
// or a sector: those of the kernel's own threads, which write its data back, and any on a disk that
// it has used, whose queue it shares.
#pragma once

#include "record/bpf/kernel/events.h"

struct submission {
  __u64 queued;
  __u64 dispatched;
  __s32 tid;
  __u32 bytes;
  bool by_kernel;
};

// By the address of a bio until it is dispatched, then by that of its request. A bio that is merged
// into another's request is never looked up, and ages out.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, struct submission);
} submissions SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 4096);
  __type(key, __u64);
  __type(value, bool);
} used_disks SEC(".maps");

static __always_inline bool concerns_target(const struct submission* submission, __u64 disk) {
  const bool yes = true;
  if (bpf_map_lookup_elem(&used_disks, &disk)) return true;
  if (submission->tid > 0) bpf_map_update_elem(&used_disks, &disk, &yes, BPF_ANY);
  return submission->tid > 0 || submission->by_kernel || shared.everyone;
}

SEC("?tp_btf/block_getrq")
int on_block_request(__u64* arguments) {
  const __u64 bio = arguments[0];
  struct task_struct* task = bpf_get_current_task_btf();
  const struct submission submission = {.queued = bpf_ktime_get_ns(),
                                        .tid = traced_tid(task, thread_of(task)),
                                        .by_kernel = task->flags & PF_KTHREAD};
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
  const __u64 device = disk ? (__u64)disk->major << 32 | (__u32)disk->first_minor : 0;
  const bool kept = device && is_tracing(now) && concerns_target(submission, device);
  const struct draft draft = kept ? begin_event(cpu, now) : (struct draft){};
  if (draft.event) {
    draft.event->data[0] = submission->queued;
    draft.event->data[1] = submission->dispatched;
    draft.event->data[2] = device;
    draft.event->data[3] = submission->bytes;
    finish_event(draft, DW_EVENT_BLOCK, submission->tid, request->cmd_flags & REQ_OP_MASK);
  }
  bpf_map_delete_elem(&submissions, &key);
  return 0;
}
