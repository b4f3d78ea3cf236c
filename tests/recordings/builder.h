// Small recordings for tests, whose answers can be worked out on paper.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/rows.h"

namespace dwell::test {

//   RecordingBuilder()
//       .thread(7, "worker")
//       .sample(7, 0, 100, "main;compute")
//       .wait(7, 100, 350, "main;read;schedule_[k]", {.runqueue_ns = 50, .waker_tid = 9})
//       .write(path);
//
// Stacks are root first. A frame "name@1f" lies at that address, to tell places in one function
// apart. A stack is complete unless its root is one of frame_names. Threads go by their tids, and
// one that was not declared is named "t" and its tid. A thread starts with its first row, and its
// totals are the sums of its weights.
class RecordingBuilder {
 public:
  struct WaitOptions {
    State state = State::sleeping;
    std::optional<Nanos> weight;  // By default, its length.
    std::optional<Nanos> runqueue_ns = 0;
    Nanos throttled_ns = 0;
    std::optional<std::string> syscall;
    std::optional<std::uint64_t> lock;    // A futex's address.
    std::optional<WakerKind> waker_kind;  // By default `thread`, if there is a waker_tid.
    std::optional<int> waker_tid;
    std::string waker_stack;
    bool ended = true;
  };

  RecordingBuilder& meta(const std::string& key, const std::string& value);
  // By default its pid is its tid. Declaring a tid again starts a new thread, as when one is
  // reused.
  RecordingBuilder& thread(int tid, const std::string& name, std::optional<int> pid = {});
  RecordingBuilder& sample(int tid, Nanos ts, Nanos weight, const std::string& stack,
                           State state = State::running);
  RecordingBuilder& wait(int tid, Nanos ts, Nanos dur, const std::string& stack);
  RecordingBuilder& wait(int tid, Nanos ts, Nanos dur, const std::string& stack,
                         const WaitOptions& options);
  RecordingBuilder& loss(const std::string& cause, std::uint64_t count, const std::string& remedy);

  // For what the calls above cannot say.
  Batch& batch() { return batch_; }
  ThreadRow& thread_of(int tid);
  PathId path_of(const std::string& stack);
  LockId lock_of(Pid pid, std::uint64_t address);

  // Returns `path`.
  std::string write(const std::string& path) const;

 private:
  ThreadRow& thread_active_at(int tid, Nanos ts);
  LocationId location_of(const std::string& frame);

  Batch batch_{.meta = {{"start_realtime_ns", "1700000000000000000"}, {"start_monotonic_ns", "0"}},
               .modules = {{ModuleId{0}, "/usr/bin/example", ""}}};
  std::map<int, std::size_t> threads_;
  std::map<std::string, LocationId> locations_;
  std::map<std::string, PathId> paths_;
  std::map<std::vector<std::string>, StackId> stacks_;
};

}  // namespace dwell::test
