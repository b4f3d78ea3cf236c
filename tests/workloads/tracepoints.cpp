// Hits tracepoints with known fields.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "workloads/workload.h"

namespace workload {
namespace {

// They fail, with EBADF.
void seek_nowhere(std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) syscall(SYS_lseek, -1, -i, SEEK_END);
}

}  // namespace

DWELL_WORKLOAD(seeks, "COUNT") {
  const std::int64_t count = number(arguments, 0, 1);
  const Thread seeker("seeker", [&] { seek_nowhere(count); });
  waitpid(start_child([&] { seek_nowhere(count); }), nullptr, 0);
}

DWELL_WORKLOAD(seeks_when_told, "COUNT") {
  say_ready();
  wait_until_told();
  seek_nowhere(number(arguments, 0, 1));
  say("done");
}

// SIGURG is ignored by default.
DWELL_WORKLOAD(signal_self_and, "PID") {
  kill(getpid(), SIGURG);
  kill(static_cast<pid_t>(number(arguments, 0, getpid())), SIGURG);
}

// The timer's interrupt sends the signal.
DWELL_WORKLOAD(timer_signal, "") {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGALRM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  for (int i = 0; i < 10; ++i) {
    ualarm(20'000, 0);
    sigwaitinfo(&signals, nullptr);
  }
}

}  // namespace workload
