// What a kernel stack says, going by its functions' names. All lists are innermost first.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "model/state.h"

namespace dwell {

using KernelFunctions = std::span<const std::string_view>;

// How many of the innermost frames belong to the tracing that took the stack.
std::size_t tracing_frames(KernelFunctions functions);

struct WakeCause {
  WakerKind kind = WakerKind::thread;
  // The wake-up came from an interrupt, and the thread that it interrupted had no part in it...
  bool bystander = false;
  // ...nor had any but this many frames.
  std::size_t frames = 0;
};

WakeCause cause_of_wake(KernelFunctions functions);

}  // namespace dwell
