// Takes the stack of a running thread the only way that is left without perf events: by stopping
// it with ptrace, for some tens of microseconds.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/ids.h"
#include "record/rootless/snapshot.h"

namespace dwell::rootless {

struct Stop {
  Tid tid{};
  std::uint64_t main_stack_end = 0;
  std::size_t stack_limit = 0;

  // Set once the thread is free again. Only then may the fields below be read.
  std::atomic<bool> done = false;
  SnapshotPtr snapshot;  // Null if it exited first, or could not be stopped.
  bool refused = false;
};

// A thread stops only when it next leaves the kernel, which may take seconds if it has just begun
// an uninterruptible wait, and cannot be released before. So each stop has a tracer thread to
// itself, which releases it at once whatever the poll loop is doing.
class Stopper {
 public:
  Stopper();
  Stopper(const Stopper&) = delete;
  Stopper& operator=(const Stopper&) = delete;
  ~Stopper() { close(); }

  // Returns at once. False if too many stops are under way.
  bool request(std::shared_ptr<Stop> stop);
  // Takes no more requests, and waits briefly for the stops under way. A tracer that is still
  // waiting after that finishes on its own.
  void close();

 private:
  struct Pool;
  std::shared_ptr<Pool> pool_;
};

}  // namespace dwell::rootless
