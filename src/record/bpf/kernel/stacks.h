// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Takes a thread's kernel stack, registers and the used part of its user stack.
#pragma once

#include "record/bpf/kernel/maps.h"

struct stack_copy {
  struct task_struct* task;
  struct dw_stack* record;
  __u64 start;
  __u64 size;
  __u64 done;
  bool bounded;  // The stack is known to reach start + size.
};

// The main thread's stack ends where the kernel put its arguments, and a pthread's below its
// thread-local block. On a fiber or a signal stack neither is near, and the limit applies.
static __always_inline struct stack_copy plan_copy(struct task_struct* task,
                                                   struct dw_stack* record) {
  const __u64 sp = record->registers.sp;
  const __u64 used = lesser(task->mm->start_stack + 16 - sp, task->thread.fsbase - sp);
  const bool bounded = used <= settings.stack_bytes;
  return (struct stack_copy){task, record, sp, bounded ? used : settings.stack_bytes, 0, bounded};
}

// A page that cannot be read is left as zeros: a large local array may never have been touched.
static __always_inline long copy_page(struct stack_copy* copy, bool remote) {
  __u64 done = copy->done;
  const __u64 address = copy->start + done;
  __u64 size = lesser(DW_PAGE - address % DW_PAGE, copy->size - done);
  barrier_var(done);
  barrier_var(size);
  if (done >= settings.stack_bytes || size == 0 || size > DW_PAGE) return 1;
  void* into = (char*)(copy->record + 1) + done;
  const long error = remote ? bpf_copy_from_user_task(into, size, (void*)address, copy->task, 0)
                            : bpf_probe_read_user(into, size, (void*)address);
  if (error && !copy->bounded) return 1;
  copy->done = done + size;
  return 0;
}

static long copy_own_page(__u32 index, struct stack_copy* copy) { return copy_page(copy, false); }
static long copy_remote_page(__u32 index, struct stack_copy* copy) { return copy_page(copy, true); }

static __always_inline void set_kernel_depth(struct dw_stack* record, long bytes) {
  record->kernel_depth = bytes > 0 ? (__u64)bytes / sizeof(__u64) : 0;
}

// A task has no user stack if it lives in the kernel, has released its memory, or is in the midst
// of an exec, when its registers are the old program's and its memory the new one's.
static __always_inline bool take_registers(struct task_struct* task, struct dw_stack* record) {
  struct mm_struct* mm = task->mm;
  if ((task->flags & (PF_KTHREAD | PF_IO_WORKER)) || !mm || !mm->end_code) return false;
  if (bpf_probe_read_kernel(&record->registers, sizeof record->registers,
                            (void*)bpf_task_pt_regs(task))) {
    return false;
  }
  record->header.flags |= DW_HAS_USER;
  return true;
}

static __always_inline void take_own_kernel_stack(void* context, struct dw_stack* record) {
  set_kernel_depth(record, bpf_get_stack(context, record->kernel, sizeof record->kernel, 0));
}

// These return the number of user bytes.
static __always_inline __u64 take_own_user_stack(struct task_struct* task,
                                                 struct dw_stack* record) {
  if (!take_registers(task, record)) return 0;
  struct stack_copy copy = plan_copy(task, record);
  __u64 size = copy.size;
  barrier_var(size);
  if (copy.bounded && size <= settings.stack_bytes &&
      bpf_probe_read_user(record + 1, size, (void*)copy.start) == 0) {
    return size;
  }
  bpf_loop(settings.stack_bytes / DW_PAGE + 2, copy_own_page, &copy, 0);
  return copy.done;
}

static __always_inline __u64 take_own_stack(void* context, struct task_struct* task,
                                            struct thread* thread, struct dw_stack* record) {
  const __u64 code_pages = task->mm ? task->mm->exec_vm : 0;
  if (code_pages != thread->code_pages) record->header.flags |= DW_NEW_CODE;
  record->code_pages = thread->code_pages = code_pages;
  take_own_kernel_stack(context, record);
  return take_own_user_stack(task, record);
}

static __always_inline __u64 take_remote_stack(struct task_struct* task, struct dw_stack* record) {
  set_kernel_depth(record, bpf_get_task_stack(task, record->kernel, sizeof record->kernel, 0));
  if (!take_registers(task, record)) return 0;
  struct stack_copy copy = plan_copy(task, record);
  bpf_loop(settings.stack_bytes / DW_PAGE + 2, copy_remote_page, &copy, 0);
  return copy.done;
}
