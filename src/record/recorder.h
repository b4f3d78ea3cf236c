// What the three backends have in common.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "model/previewer.h"
#include "model/sink.h"

namespace dwell {

struct Target {
  enum class Kind : std::uint8_t { command, processes, cgroup, machine };
  Kind kind = Kind::command;
  // For `processes`, those given. For `command`, dwell's child: it is held before its exec until
  // start() has returned, and its observed life begins at that exec.
  std::vector<Pid> pids;
  std::string cgroup;  // A folder of the cgroup2 file system.
};

struct RecordOptions {
  unsigned frequency = 997;
  Nanos min_wait = 0;
  Nanos keep_over = 0;                    // 0: off.
  std::uint32_t stack_bytes = 64 * 1024;  // The most that is copied of a user stack.
  std::uint32_t stack_budget = 10'000;    // Stacks a second, beyond which the period widens.
  bool may_stop = false;                  // Whether `proc` may stop running threads.

  // Whether the caller will say which long waits are for work, with Recorder::excuse(). Then
  // keep_over has a budget for the others alone; a backend that cannot tell them apart has none.
  bool excusing = false;

  bool trace = false;  // Only `bpf` can.

  Nanos period() const { return kSecond / frequency; }
};

// A place that was idle may become busy, so an excuse must be renewed.
inline constexpr Nanos kExcusedFor = 600 * kSecond;

// Follows the target with all its threads and later children. Every call is on one thread.
class Recorder : public Previewer {
 public:
  // Calls the sink's begin() and reports the threads and mappings that exist. Throws Error.
  virtual void start(const Target& target) = 0;
  // Passes on what has happened, and waits for more for about `limit` at most, less on a signal.
  virtual void poll(Nanos limit) = 0;
  // Whether the next poll may be a long one: nothing is coming or going that has to be caught in
  // time, and if that changes, the poll ends early.
  virtual bool doze() { return false; }
  // Reports open waits, last totals and losses. Returns the time at which the recording ends.
  virtual Nanos stop() = 0;
  // The wait that began then, a few seconds ago at most, was for work; so are others at that place,
  // for kExcusedFor.
  virtual void excuse(Tid /*tid*/, Nanos /*ts*/) {}
};

// Why a backend cannot be used.
struct Obstacle {
  std::string cause;   // "perf_event_paranoid is 3"
  std::string remedy;  // A command where there is one; a line for each way forward.
};

struct Backend {
  std::string_view name;
  std::string_view blind_to;  // What it cannot see, as a list; empty if nothing.
  // Tries the kernel's features as this user, on dwell's own processes only.
  std::optional<Obstacle> (*probe)();
  // Throws Error if the backend turns out not to work.
  std::unique_ptr<Recorder> (*create)(const RecordOptions& options, Sink& sink);
};

}  // namespace dwell
