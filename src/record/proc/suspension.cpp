#include "record/proc/suspension.h"

#include <poll.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace dwell::rootless {
namespace {

std::atomic<int> holds = 0;
std::atomic<bool> suspending = false;

void on_suspend(int number) {
  const int error = errno;
  suspending = true;
  // A thread in an uninterruptible wait cannot be released, and must not cost the user the shell.
  constexpr int kPatienceMs = 3000;
  for (int waited = 0; holds > 0 && waited < kPatienceMs; ++waited) poll(nullptr, 0, 1);

  // With the same signal, so that the shell says what it would have said.
  std::signal(number, SIG_DFL);
  raise(number);
  suspend_only_between_holds();
  suspending = false;
  errno = error;
}

}  // namespace

void suspend_only_between_holds() {
  struct sigaction action {};
  sigaction(SIGTSTP, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_handler = on_suspend;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  sigemptyset(&action.sa_mask);
  sigaction(SIGTSTP, &action, nullptr);
}

Hold::Hold() {
  ++holds;
  granted_ = !suspending;
}

Hold::~Hold() { --holds; }

}  // namespace dwell::rootless
