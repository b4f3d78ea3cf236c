// What recorders and file readers tell the pipeline. Times are on the source's clock, which for a
// live recording is CLOCK_MONOTONIC. Views and spans are valid only during the sink's call.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_cursor.h"
#include "base/ids.h"
#include "base/registers.h"
#include "base/time.h"
#include "model/state.h"
#include "model/syscalls.h"

namespace dwell {

// --- Address spaces. These arrive in time order, before any stack that needs them, and may run
// ahead of the stacks by seconds: a stack is resolved against the mappings of its own time.

struct Mapping {
  Nanos ts = 0;
  Pid pid{};
  ProcessAddress start{};
  std::uint64_t size = 0;
  FileOffset offset{};
  std::uint64_t device = 0;  // As makedev() gives it.
  std::uint64_t inode = 0;   // 0 for anonymous memory.
  bool executable = false;
  bool shared = false;
  std::string_view path;  // As the process sees it; "[vdso]", or empty for anonymous memory.
  // In hex, if a file says which binary it was. Then no other is taken for it.
  std::string_view build_id;
};

// A new process, with a copy of its parent's mappings.
struct Fork {
  Nanos ts = 0;
  Pid parent{};
  Pid child{};
};

// The process starts again without mappings.
struct Exec {
  Nanos ts = 0;
  Pid pid{};
};

// --- Threads. The events of one thread arrive in the order in which they were complete.

// The thread's observed life begins. A tid that is in use then names the new thread.
struct ThreadStart {
  Nanos ts = 0;
  Pid pid{};
  Tid tid{};
  std::string_view name;
};

struct ThreadName {
  Tid tid{};
  std::string_view name;
};

// Totals from the thread's start to `ts`. Any shortfall becomes `unknown`. Sent every second or so
// for threads that changed, so that a recording whose recorder was killed has them too.
struct ThreadTimes {
  Nanos ts = 0;
  Tid tid{};
  StateTimes totals;
  bool last = false;  // The thread exited, or the recording ends.
};

// --- Time with a stack.

// A frame whose name the source knows, as those of text files are. It must stay where it is, and
// unchanged, until the pipeline has finished: its address is its identity.
struct NamedFrame {
  std::string name;    // Without _[k]. If empty, the frame is named after its module and address.
  std::string module;  // May be empty, as may the next two.
  std::string build_id;
  std::string file;
  std::uint32_t line = 0;
  std::optional<FileAddress> address;
  bool kernel = false;
};

struct RawStack {
  // When it was taken, which decides the mappings that it is resolved against.
  Nanos ts = 0;
  // Without an ip there is no user part: a kernel thread, or one that has released its memory.
  Registers registers;
  // From the stack pointer up.
  Bytes user_bytes;
  // Return addresses that the source found itself, innermost first; then nothing is unwound.
  std::span<const std::uint64_t> user_addresses;
  // Innermost first.
  std::span<const std::uint64_t> kernel_addresses;
  // The innermost kernel function, where only its name can be had.
  std::string_view kernel_function;
  // Innermost first, kernel frames included. They stand in place of all the addresses above.
  std::span<const NamedFrame* const> named;
  // The source says that `user_addresses` or `named` stop short of the root.
  bool truncated = false;
  // One of frame_names, which stands in place of the user part.
  std::string_view placeholder;
  // Not 0: the sink remembers the result under this key, one per thread...
  std::uint64_t key = 0;
  // ...and if this is set too, uses the one that it remembered; the fields above are then ignored.
  bool repeated = false;
};

// The event whose weights are wall time in nanoseconds.
inline constexpr std::string_view kWallEvent = "wall";

// Time in one state that is no wait of its own: a CPU sample, a poll, or a total. Or a sample of
// an imported profile, with the event and the weight that it has there.
struct Sample {
  Nanos ts = 0;
  Nanos weight = 0;
  Tid tid{};
  State state = State::running;
  RawStack stack;
  std::string_view event = kWallEvent;
  std::string_view labels;  // A JSON object, or empty.
};

struct Waker {
  // Unset if the waker is no target, or was an interrupt.
  std::optional<Pid> pid;
  std::optional<Tid> tid;
  // If unset, the pipeline decides from the kernel frames.
  std::optional<WakerKind> kind;
  RawStack stack;
};

// From switch-out to switch-in. It yields `wall` samples too: `weight` is divided among `state`,
// throttled and runnable as `dur` is.
struct Wait {
  Nanos ts = 0;
  Nanos dur = 0;
  Nanos weight = 0;
  Tid tid{};
  State state = State::sleeping;     // `runnable` or `throttled` for a preemption.
  std::optional<Nanos> runqueue_ns;  // The last part of `dur`, in which it could have run.
  Nanos throttled_ns = 0;            // The part of `runqueue_ns` that a CPU limit caused.
  std::optional<Syscall> syscall;
  bool ended = true;
  RawStack stack;
  std::optional<Waker> waker;
};

// Counts with the same cause add up.
struct Loss {
  std::string cause;
  std::uint64_t count = 0;
  std::string remedy;
};

}  // namespace dwell
