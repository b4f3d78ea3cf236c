// Traffic on loopback is received on top of the call that sends it, so its sender is its waker.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace dwell {

// Whether a system call can put packets on the loopback device.
inline bool can_send(std::string_view name) {
  constexpr std::array<std::string_view, 8> kOthers{"connect", "close",      "shutdown",
                                                    "splice",  "socketcall", "io_uring_enter",
                                                    "exit",    "exit_group"};
  return name.starts_with("send") || name.starts_with("write") || name.starts_with("recv") ||
         name.starts_with("read") ||
         std::find(kOthers.begin(), kOthers.end(), name) != kOthers.end();
}

}  // namespace dwell
