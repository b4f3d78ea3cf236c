// What a futex call asks for, from its name and arguments (futex(2)).
#pragma once

#include <array>
#include <cstdint>

#include "base/ids.h"

namespace dwell {

enum class FutexApi : std::uint8_t { none, futex, wait, waitv, wake, requeue };

struct FutexCall {
  enum class Role : std::uint8_t { none, waits, wakes };

  struct Futex {
    ProcessAddress address{};  // 0 if it is passed through memory, which a trace does not hold.
    LockId lock{};
  };

  Role role = Role::none;
  Futex first;
  // A second one that it wakes or requeues to; of a wait, the one that it may have been moved to.
  Futex second;
  bool requeues = false;
  bool returns_count = false;  // Of the threads woken and requeued.
  std::uint32_t most_woken = UINT32_MAX;
  std::uint32_t bitset = UINT32_MAX;
};

// The locks are left for the caller to fill in.
FutexCall decode_futex_call(FutexApi api, const std::array<std::uint64_t, 6>& arguments);

}  // namespace dwell
