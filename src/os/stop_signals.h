// Turns SIGINT, SIGTERM and SIGHUP into requests to stop. They also cut short a poll() or a sleep.
#pragma once

#include <optional>

#include "base/time.h"

namespace dwell {

struct StopRequest {
  int signal = 0;
  // Then the kernel sent it to the whole foreground job, as for Ctrl-C.
  bool from_terminal = false;
};

void catch_stop_signals();

// From `after` on they end the program, for work that looks at no request. Unset, they do not.
void let_stop_signals_kill(std::optional<Nanos> after);

// The latest request since the last call.
std::optional<StopRequest> take_stop_request();

// Likewise SIGUSR1, into a request to save.
void catch_save_signal();
bool take_save_request();

}  // namespace dwell
