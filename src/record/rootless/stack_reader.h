// Takes the stack of a waiting thread through /proc, without stopping or waking it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "record/rootless/cost_limit.h"
#include "record/rootless/snapshot.h"
#include "record/rootless/task_files.h"

namespace dwell::rootless {

// Copies from `sp` up to `end` if that lies within `limit` above it, else up to `limit` or to the
// first page that is absent.
std::vector<std::byte> copy_stack(Tid tid, std::uint64_t sp, std::uint64_t end, std::size_t limit);

// Where the stacks of one process end, so that only their used part is copied.
class StackBounds {
 public:
  explicit StackBounds(Pid pid) : pid_(pid) {}

  // After an exec.
  void forget() { *this = StackBounds(pid_); }
  // These read the process through the given thread, since its first one may have exited.
  std::uint64_t main_stack_end(Tid tid);
  SyscallAbi abi(Tid tid);
  // 0 if unknown. A thread that was `born` later than our list of mappings is not looked up in it.
  std::uint64_t end_above(std::uint64_t sp, Tid tid, Nanos born, Nanos now);

 private:
  Pid pid_;
  std::uint64_t main_stack_end_ = 0;
  std::vector<std::uint64_t> mapping_ends_;  // Sorted.
  Nanos listed_ = 0;
  CostLimit cost_;
};

class StackReader {
 public:
  StackReader(Pid pid, Tid tid, std::shared_ptr<StackBounds> bounds, std::size_t limit);

  // Null if the thread is running or gone. The caller must find out whether the thread ran
  // meanwhile, so this does as little as it can. Without a stack if the kernel refuses it.
  SnapshotPtr look();
  // Whether the last look was refused.
  bool refused() const { return refused_; }
  // The kernel function in which the thread waits; empty if it does not, or the kernel hides it.
  std::string wchan();

 private:
  Tid tid_;
  std::shared_ptr<StackBounds> bounds_;
  std::size_t limit_;
  Nanos born_ = monotonic_now();
  TaskFile syscall_;
  TaskFile wchan_;
  bool refused_ = false;
};

}  // namespace dwell::rootless
