// What an agent sends for one interval, or `push` for one file. Times are nanoseconds since 1970.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/state.h"

namespace dwell::upload {

using Labels = std::map<std::string, std::string, std::less<>>;

// The labels that dwell gives a meaning to.
inline constexpr const char* kHostLabel = "host";
inline constexpr const char* kKernelLabel = "kernel";
inline constexpr const char* kExecutableLabel = "executable";
inline constexpr const char* kBuildIdLabel = "build_id";
inline constexpr const char* kCgroupLabel = "cgroup";
inline constexpr const char* kContainerLabel = "container";

struct StackFrame {
  std::string name;  // As in stacks.frames.
  // Only for a frame that has no real name, so that the server can find one.
  std::string build_id;
  std::uint64_t address = 0;  // Of its function, as the module's own symbols count.

  bool operator==(const StackFrame&) const = default;
};

using Stack = std::vector<std::uint32_t>;  // Into Upload::frames, root first.

// The waits of one stack whose lengths fall into one bucket of buckets.h.
struct Band {
  std::uint8_t bucket = 0;
  // The count is an estimate where short waits were sampled. A wait that goes on into a later
  // interval moves to another bucket there, and takes its count and weight from the former.
  double count = 0;
  Nanos weight = 0;

  bool operator==(const Band&) const = default;
};

// All the weight of one stack in one state.
struct StackSum {
  std::uint32_t stack = 0;  // Into Upload::stacks.
  State state = State::running;
  bool for_work = false;  // The thread merely waited for something to do.
  std::int64_t weight = 0;
  // Empty for what is no wait. Otherwise ascending, and their weights add up to `weight`.
  std::vector<Band> bands;
  Nanos longest = 0;

  bool operator==(const StackSum&) const = default;
};

// A wait of --keep-over or more. Its time is in a StackSum too.
struct LongWait {
  // The same in each interval that reports the wait, and for no other under the same labels.
  std::uint64_t id = 0;
  Nanos ts = 0;
  Nanos dur = 0;  // From `ts`, not from the interval's start.
  bool ended = true;
  State state = State::sleeping;
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string thread;
  std::string syscall;
  std::uint32_t stack = 0;
  std::optional<WakerKind> waker_kind;
  std::int32_t waker_tid = 0;  // 0 if no recorded thread woke it.
  std::string waker_thread;
  std::optional<std::uint32_t> waker_stack;
  bool maybe_idle = false;  // In a poll or on a condition, where a stall looks like a lull.

  bool operator==(const LongWait&) const = default;
};

// What one program, in one cgroup, did in the interval.
struct Series {
  Labels labels;               // Besides the upload's own, which they override.
  std::string event = "wall";  // As in samples.event.
  std::string unit = "nanoseconds";
  Nanos observed = 0;  // For how much of the interval it ran and was watched; not for each thread.
  std::vector<StackSum> sums;
  std::vector<LongWait> long_waits;

  bool operator==(const Series&) const = default;
};

struct LossCount {
  std::string cause;
  std::uint64_t count = 0;

  bool operator==(const LossCount&) const = default;
};

// A .dwell file of the time around a long wait. The server keeps it and never opens it. It has an
// upload of its own, whose `start` and `dur` are the time that it covers.
struct Flight {
  std::uint64_t wait_id = 0;
  std::string bytes;

  bool operator==(const Flight&) const = default;
};

struct Upload {
  Labels labels;
  Nanos start = 0;  // On the sender's clock. 0 if it does not know: the time of arrival is taken.
  Nanos dur = 0;
  // Tells apart uploads that would otherwise be equal, such as an idle host's after its clock was
  // set back. `push` leaves it empty.
  std::string origin;
  std::vector<StackFrame> frames;
  std::vector<Stack> stacks;
  std::vector<Series> series;
  std::vector<LossCount> losses;
  std::vector<Flight> flights;
  // A digest of what `push` made it from. If there is one, only it, the labels and `start` make the
  // upload's id.
  std::string source;

  bool operator==(const Upload&) const = default;
};

}  // namespace dwell::upload
