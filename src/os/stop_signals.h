// Turns SIGINT, SIGTERM and SIGHUP into requests to stop. They also cut short a poll() or a sleep.
#pragma once

#include <optional>

namespace dwell {

struct StopRequest {
  int signal = 0;
  // Then the kernel sent it to the whole foreground job, as for Ctrl-C.
  bool from_terminal = false;
};

void catch_stop_signals();

// The latest request since the last call.
std::optional<StopRequest> take_stop_request();

}  // namespace dwell
