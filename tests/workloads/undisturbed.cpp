// Programs that notice if a recorder disturbs them. Each computes between its calls, since only a
// running thread is ever stopped.
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <new>
#include <vector>

#include "workloads/workload.h"

namespace workload {
namespace {

using Counter = std::atomic<std::int64_t>;

Counter& shared_counter() {
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(page != MAP_FAILED, "mmap");
  return *new (page) Counter(0);
}

void await_progress(const Counter& counter) {
  for (const std::int64_t before = counter; counter == before;) sleep_for(100 * kMicrosecond);
}

int await_child(pid_t child, int options = 0) {
  int status = 0;
  require(waitpid(child, &status, options) == child, "waitpid");
  return status;
}

Counter signals_received, values_received;

}  // namespace

DWELL_NAMED void between_calls() {
  const Timed timed(__func__);
  spin_for(150 * kMicrosecond);
}

DWELL_WORKLOAD(interruptible_calls, "[ROUNDS]") {
  const int epoll = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
  sem_t never;
  require(epoll >= 0 && timer >= 0 && sem_init(&never, 0, 0) == 0, "setup");
  const auto after_work = [](const auto& call) {
    between_calls();
    add_figure("eintr", call() < 0 && errno == EINTR);
  };
  constexpr timespec kBrief{0, 50 * kMicrosecond};
  for (std::int64_t round = number(arguments, 0, 500); round > 0; --round) {
    epoll_event event{};
    after_work([&] { return epoll_wait(epoll, &event, 1, 1); });
    after_work([&] { return nanosleep(&kBrief, nullptr); });
    after_work([&] {
      const itimerspec once{.it_value = kBrief};
      timerfd_settime(timer, 0, &once, nullptr);
      std::uint64_t expiries = 0;
      return read(timer, &expiries, sizeof expiries);
    });
    after_work([&] {
      timespec deadline{};
      clock_gettime(CLOCK_REALTIME, &deadline);
      const Nanos nanos = deadline.tv_nsec + kBrief.tv_nsec;
      deadline = {deadline.tv_sec + nanos / kSecond, nanos % kSecond};
      return sem_timedwait(&never, &deadline);
    });
  }
}

DWELL_WORKLOAD(large_writes, "[COUNT]") {
  int ends[2];
  require(pipe(ends) == 0, "pipe");
  const Thread reader("reader", [&] {
    std::vector<char> block(1 << 16);
    while (read(ends[0], block.data(), block.size()) > 0) continue;
  });
  const std::vector<char> megabyte(1 << 20);
  for (std::int64_t left = number(arguments, 0, 300); left > 0; --left) {
    add_figure("short_writes", write(ends[1], megabyte.data(), megabyte.size()) != 1 << 20);
  }
  close(ends[1]);
}

// Real-time signals are queued, so one that is lost or doubled shows in the count.
DWELL_WORKLOAD(count_signals, "") {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    ++signals_received;
    values_received += info->si_value.sival_int;
  };
  sigaction(SIGRTMIN, &action, nullptr);
  std::atomic<bool> done = false;
  const pthread_t receiver = pthread_self();
  {
    const Thread sender("sender", [&] {
      say_ready();
      for (int value = 0; !told(); ++value) {
        if (pthread_sigqueue(receiver, SIGRTMIN, {.sival_int = value}) == 0) {
          add_figure("signals_sent", 1);
          add_figure("values_sent", value);
        }
        if (value % 2000 == 1999) say("sent");
        // A short queue: the receiver must not spend all its time in the handler.
        if (value % 8 == 7) sleep_for(kMicrosecond);
      }
      done = true;
    });
    while (!done) between_calls();
  }
  sched_yield();  // What is still queued is delivered as this returns.
  add_figure("signals_received", signals_received);
  add_figure("values_received", values_received);
}

// Acts as a shell does towards a busy job with two threads. A lost stop or continuation hangs it.
DWELL_WORKLOAD(job_control, "[ROUNDS]") {
  Counter &first = shared_counter(), &second = shared_counter(), &done = shared_counter();
  const pid_t job = start_child([&] {
    // In an orphaned process group, SIGTSTP would be discarded.
    require(setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "setpgid");
    std::signal(SIGTSTP, SIG_DFL);
    const auto work = [&](Counter& progress) {
      for (; done == 0; ++progress) between_calls();
    };
    const Thread other("other", [&] { work(second); });
    work(first);
  });
  const auto await_both = [&] {
    await_progress(first);
    await_progress(second);
  };
  for (std::int64_t round = number(arguments, 0, 100); round > 0; --round) {
    const int stop = round % 2 == 0 ? SIGSTOP : SIGTSTP;
    await_both();
    kill(job, stop);
    const int status = await_child(job, WUNTRACED);
    add_figure("wrong_reports", !WIFSTOPPED(status) || WSTOPSIG(status) != stop);
    const std::int64_t before = first + second;
    sleep_for(kMillisecond);
    add_figure("ran_while_stopped", first + second != before);
    kill(job, SIGCONT);
    add_figure("wrong_reports", !WIFCONTINUED(await_child(job, WCONTINUED)));

    // A continuation that overtakes its stop.
    await_both();
    kill(job, stop);
    kill(job, SIGCONT);
  }
  await_both();
  done = 1;
  add_figure("wrong_reports", await_child(job) != 0);
}

// Children that are busy until the moment at which they exit or are killed.
DWELL_WORKLOAD(busy_exits, "[COUNT]") {
  for (int code = static_cast<int>(number(arguments, 0, 40)); code > 0; --code) {
    const bool killed = code % 2 == 0;
    const pid_t child = start_child([&] {
      spin_for(15 * kMillisecond);
      if (killed) raise(SIGTERM);
      _exit(code % 256);
    });
    const int expected = killed ? SIGTERM : (code % 256) << 8;
    add_figure("wrong_reports", await_child(child) != expected);
  }
  print_figures();
  spin_for(15 * kMillisecond);
  _exit(42);
}

DWELL_NAMED void await_private_child(pid_t child) {
  add_figure("child_status", await_child(child));
}

DWELL_WORKLOAD(private_child, "PROGRAM [ARGUMENT]...") {
  await_private_child(start_child([&] {
    execv(arguments[0], arguments.data());
    require(false, arguments[0]);
  }));
}

DWELL_WORKLOAD(exec_in_thread, "PROGRAM [ARGUMENT]...") {
  const Thread usurper("usurper", [&] {
    spin_for(30 * kMillisecond);
    execv(arguments[0], arguments.data());
  });
}

// In an uninterruptible wait until its child is told. The child makes only system calls, since it
// shares its parent's memory.
DWELL_WORKLOAD(uninterruptible, "") {
  const pid_t child = vfork();
  if (child == 0) {
    require(write(STDOUT_FILENO, "ready\n", 6) == 6, "write");
    wait_until_told();
    _exit(0);
  }
  add_figure("child_status", await_child(child));
}

}  // namespace workload
