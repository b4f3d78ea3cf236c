// What a trace tells the pipeline beyond events.h. These arrive in time order across all CPUs,
// except that a nested one, such as an interrupt, can be a few microseconds out of place. They come
// after the ThreadStart of a thread that they name, and may come after its last ThreadTimes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "model/events.h"

namespace dwell::trace {

inline constexpr Tid kIdle{0};                   // A CPU's idle task.
inline constexpr Tid kOther{-1};                 // Any task that is no target.
inline constexpr std::uint32_t kNoCpu = 0xffff;  // An imported file does not say which.

// Switches between two other tasks are left out. The first thing that is known of a CPU may be a
// switch from `prev` to itself, which only says who has it.
struct Switch {
  Tid prev{};
  Tid next{};
  std::optional<State> prev_state;  // Unset if it has exited, or is no target.
};

// How a thread is found as its observed life begins. A new one is runnable; a running one takes
// the place of whoever was thought to have that CPU.
struct Found {
  Tid tid{};
  State state = State::runnable;
  std::uint32_t cpu = 0;  // Where it runs, is queued or last ran.
};

// It can come just before the switch-out of the thread that it wakes, or find it awake.
struct Wakeup {
  Tid woken{};
  // The task that had the CPU. Unless `kind` is `thread` it is a bystander, except that traffic on
  // loopback is received (kind `network`) on top of the call that sends it.
  Tid current{};
  WakerKind kind = WakerKind::thread;
  std::uint32_t target_cpu = 0;  // Unless a Migration follows.
  bool throttled = false;        // A CPU limit keeps it from running.
};

// A thread that is off the CPU moves to another one's queue.
struct Migration {
  Tid tid{};
  std::uint32_t to_cpu = 0;
};

// The CPUs that a thread may use from now on, a bit each.
struct Affinity {
  Tid tid{};
  std::span<const std::uint64_t> mask;
};

struct SyscallEnter {
  Tid tid{};
  SyscallAbi abi = SyscallAbi::x86_64;
  std::int32_t number = 0;
  std::array<std::uint64_t, 6> arguments{};
  bool clipped = false;  // It was under way when the thread's observed life began, at this time.
};

// One without a SyscallEnter is a new thread's return from clone, or follows a Gap.
struct SyscallExit {
  Tid tid{};
  std::int64_t result = 0;  // May be one of the kernel's own restart codes, -512 to -516.
};

enum class InterruptKind : std::uint8_t { hard, soft };

// A handler that has just returned, if it interrupted or woke a target.
struct Interrupt {
  Nanos dur = 0;
  InterruptKind kind = InterruptKind::hard;
  std::string_view name;
};

// A request that has just completed.
struct BlockRequest {
  Nanos dur = 0;                  // Since dispatch.
  std::optional<Nanos> queue_ns;  // Before dispatch.
  std::uint64_t device = 0;       // As makedev() gives it.
  std::string_view op;            // "read", "write", "flush", "discard" or "other".
  std::uint32_t bytes = 0;
  Tid tid = kOther;  // Who submitted it.
};

// Events of this CPU were lost from the previous one up to here.
struct Gap {};

// --- An imported trace has holes that only its reader can judge. So in place of Switch, Found and
// Gap it states what became of each thread and each CPU, and these may lie in the past.

// The thread's open span ends, and another begins on this CPU.
struct StateChange {
  Tid tid{};
  State was = State::unknown;  // What the span that ends turned out to be.
  std::optional<State> state;  // Unset if its observed life ends.
  bool cuts_call = false;      // The rest of its system call is not seen.
};

// Who has the CPU. `prev` is kOther if the switch itself was not seen.
struct Handover {
  Tid prev{};
  Tid next{};
};

// Events of this CPU were lost.
struct Outage {
  Nanos since = 0;
};

// What a file reveals only after a thread's start.
struct Identity {
  Tid tid{};
  Pid pid{};
  Tid known_as{};  // In the recorder's pid namespace. Events go on using `tid`.
};

struct Event {
  Nanos ts = 0;
  std::uint32_t cpu = 0;
  std::variant<Switch, Found, Wakeup, Migration, Affinity, SyscallEnter, SyscallExit, Interrupt,
               BlockRequest, Gap, StateChange, Handover, Outage, Identity>
      body;
};

// --- These have no order among the others.

// Who made a system call. Calls are sampled by their length, as waits are.
struct CallStack {
  Nanos ts = 0;  // That of its SyscallEnter.
  Nanos dur = 0;
  Nanos weight = 0;
  Tid tid{};
  Syscall syscall;
  std::optional<std::int64_t> result;  // Unset if the recording ended first.
  RawStack stack;
};

// A hit of a tracepoint that the user asked for.
struct Hit {
  Nanos ts = 0;
  std::uint32_t cpu = 0;
  Tid tid = kOther;
  std::string_view subsystem;
  std::string_view name;
  std::string_view fields;  // A JSON object.
};

// A disk, or a file system that the target uses and that has none.
struct Device {
  std::uint64_t number = 0;
  std::string_view name;
  std::string_view blind_because;  // Not empty: why its requests cannot be observed.
};

class Sink {
 public:
  virtual ~Sink() = default;

  virtual void on(const Event& event) = 0;
  virtual void on(const CallStack& event) = 0;
  virtual void on(const Hit& event) = 0;
  virtual void on(const Device& event) = 0;
};

}  // namespace dwell::trace
