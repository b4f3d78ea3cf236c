#include "os/stop_signals.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace dwell {
namespace {

std::atomic<int> pending{0};  // The signal's number, negated if it came from the terminal.

void note(int number, siginfo_t* info, void* /*context*/) {
  pending = info->si_code == SI_KERNEL ? -number : number;
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_sigaction = note;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction inherited {};
  sigaction(SIGHUP, nullptr, &inherited);
  if (inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Respects nohup.
}

std::optional<StopRequest> take_stop_request() {
  const int request = pending.exchange(0);
  if (request == 0) return std::nullopt;
  return StopRequest{std::abs(request), request < 0};
}

}  // namespace dwell
