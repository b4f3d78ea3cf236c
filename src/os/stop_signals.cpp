#include "os/stop_signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace dwell {
namespace {

std::atomic<int> pending{0};  // The signal's number, negated if it came from the terminal.
std::atomic<bool> save_wanted{false};

std::atomic<Nanos> fatal_from{0};

void note(int number, siginfo_t* info, void* /*context*/) {
  if (const Nanos from = fatal_from; from != 0 && monotonic_now() > from) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  // A hang-up goes to the session's leader alone.
  const bool to_whole_job =
      info->si_code == SI_KERNEL && (number != SIGHUP || getsid(0) != getpid());
  pending = to_whole_job ? -number : number;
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

void let_stop_signals_kill(std::optional<Nanos> after) {
  fatal_from = after ? monotonic_now() + *after : 0;
}

std::optional<StopRequest> take_stop_request() {
  const int request = pending.exchange(0);
  if (request == 0) return std::nullopt;
  return StopRequest{std::abs(request), request < 0};
}

void catch_save_signal() {
  struct sigaction action {};
  action.sa_handler = [](int) { save_wanted = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
}

bool take_save_request() { return save_wanted.exchange(false); }

}  // namespace dwell
