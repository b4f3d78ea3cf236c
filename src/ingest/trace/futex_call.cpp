#include "ingest/trace/futex_call.h"

#include <linux/futex.h>

namespace dwell {
namespace {

using Role = FutexCall::Role;

FutexCall decode_multiplexed(const std::array<std::uint64_t, 6>& arguments) {
  const FutexCall::Futex first{ProcessAddress{arguments[0]}};
  const FutexCall::Futex second{ProcessAddress{arguments[4]}};
  const auto count = static_cast<std::uint32_t>(arguments[2]);
  const auto bitset = static_cast<std::uint32_t>(arguments[5]);
  switch (static_cast<int>(arguments[1]) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2: return {Role::waits, first};
    case FUTEX_WAIT_BITSET: return {.role = Role::waits, .first = first, .bitset = bitset};
    case FUTEX_WAIT_REQUEUE_PI: return {Role::waits, first, second};
    case FUTEX_WAKE: return {.role = Role::wakes, .first = first, .returns_count = true};
    case FUTEX_WAKE_BITSET:
      return {.role = Role::wakes, .first = first, .returns_count = true, .bitset = bitset};
    case FUTEX_WAKE_OP: return {Role::wakes, first, second, false, true};
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE: return {Role::wakes, first, second, true, true, count};
    // Whether this wakes anyone depends on whether the second futex is free.
    case FUTEX_CMP_REQUEUE_PI: return {Role::wakes, first, second, true};
    case FUTEX_UNLOCK_PI: return {Role::wakes, first};
    default: return {};
  }
}

}  // namespace

FutexCall decode_futex_call(FutexApi api, const std::array<std::uint64_t, 6>& arguments) {
  const FutexCall::Futex first{ProcessAddress{arguments[0]}};
  const auto mask = [&](int index) { return static_cast<std::uint32_t>(arguments[index]); };
  switch (api) {
    case FutexApi::futex: return decode_multiplexed(arguments);
    case FutexApi::wait: return {.role = Role::waits, .first = first, .bitset = mask(2)};
    case FutexApi::waitv: return {Role::waits};
    case FutexApi::wake:
      return {.role = Role::wakes, .first = first, .returns_count = true, .bitset = mask(1)};
    case FutexApi::requeue: return {Role::wakes};
    case FutexApi::none: break;
  }
  return {};
}

}  // namespace dwell
