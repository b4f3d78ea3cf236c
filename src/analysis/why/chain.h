// A critical path: the chosen time, divided among chains of threads that wait for each other.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/profile.h"

namespace dwell::why {

// A stretch of one thread's time.
struct Window {
  ThreadId thread{};
  Nanos from = 0;
  Nanos to = 0;
};

// What a chain ends in.
enum class Cause : std::uint8_t {
  waker,  // No end: the path goes on in the thread that ended the wait.
  code,
  cpu,
  throttling,
  disk,
  network,
  timer,
  interrupt,
  // From here on, the reasons for `unknown`.
  no_waker,
  outside,
  unborn,
  lost,
  open,
  short_waits,
  cycle,
  too_deep,
};

constexpr bool is_resolved(Cause cause) { return cause < Cause::no_waker; }
std::string_view name_of(Cause cause);    // "unknown" unless it is resolved.
std::string_view reason_of(Cause cause);  // Empty if it is.

// Profile::stack() gives [no stack] for it.
inline constexpr std::uint32_t kNoPath = std::numeric_limits<std::uint32_t>::max() - 1;

// Threads of one name, or of one large pool, at one stack.
struct Step {
  FrameId label{};       // Their name; "worker-*" for a pool.
  ThreadId thread{};     // The one with the longest stretch.
  bool several = false;  // Whether there were others.
  std::uint32_t path = kNoPath;
  State state = State::unknown;
  NameId lock{};  // That of the longest wait, if it has a name.
};

// Who had the CPU that a chain's last thread lacked.
enum class Holder : std::uint8_t {
  none,
  thread,     // Chain::rival ran on that CPU.
  meanwhile,  // Chain::rival ran on some CPU; without a trace it is not known which.
  other,      // A task that was not recorded.
  idle,       // Nobody: the CPU was slow to wake.
  unseen,     // Without a trace, either of the last two.
};

std::string_view name_of(Holder holder);  // Empty for none.

struct Chain {
  std::vector<Step> steps;  // The chosen thread first; each waits for the next.
  Cause cause = Cause::code;
  Holder holder = Holder::none;
  std::optional<Step> rival;
  Nanos ns = 0;
  Nanos estimated = 0;  // The part with a stack that was taken near its time rather than in it.
};

// Where the path lies for a while. Those of one window tile it.
struct Segment {
  Window window;
  State state = State::unknown;
  Cause cause = Cause::code;
};

struct CriticalPath {
  std::vector<Chain> chains;  // The heaviest first. They add up to `total`.
  Nanos total = 0;
  Nanos resolved = 0;
  Nanos estimated = 0;
  double followed = 1;  // If less, this share of the time was followed, and stands for all of it.
};

}  // namespace dwell::why
