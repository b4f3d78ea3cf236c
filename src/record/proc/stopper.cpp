// Why the target's signals, job control and exit status stay its own:
//
// - PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, so nothing is left behind if we die.
// - The thread may report a signal of its own instead of our stop. We hand it back as we detach.
//   We only peek at the report: a wait that consumed it would also erase the signal, which the
//   kernel otherwise delivers if we are killed first.
// - A SIGCONT that overtakes a stop signal on its way through us cancels it, as it would without
//   us. On detaching, the kernel stops the thread again if its process is stopped by then.
// - If the thread exits, its tracer exits too. The kernel then tells the real parent, or leaves
//   the status for us if that parent is dwell.
#include "record/proc/stopper.h"

#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "record/proc/suspension.h"
#include "record/rootless/stack_reader.h"

namespace dwell::rootless {
namespace {

constexpr std::size_t kMostTracers = 64;

// Results that the kernel turns into a restart or EINTR before the thread sees them.
constexpr std::int64_t kRestartNoHandler = -514, kRestartBlock = -516;

SyscallAbi abi_of(const user_regs_struct& regs) {
  constexpr unsigned kCodeSegment32 = 0x23;
  return regs.cs == kCodeSegment32 ? SyscallAbi::x86 : SyscallAbi::x86_64;
}

// Most calls restart after a stop, but epoll_wait, sigtimedwait, semop and sockets with a time-out
// fail. We make those restart as pause() does: unless a handler runs, when EINTR is their due.
void undo_interruption(pid_t tid, const user_regs_struct& regs) {
  const auto call = static_cast<std::int64_t>(regs.orig_rax);
  if (call < 0 || static_cast<std::int64_t>(regs.rax) != -EINTR) return;
  // close() has released its descriptor even when it fails.
  if (call == (abi_of(regs) == SyscallAbi::x86 ? 6 : 3)) return;
  ptrace(PTRACE_POKEUSER, tid, offsetof(user_regs_struct, rax), kRestartNoHandler);
}

SnapshotPtr take_snapshot(const Stop& stop, const user_regs_struct& regs) {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->ts = monotonic_now();
  unsigned number = 0;
  for (const std::uint64_t value :
       {regs.rax, regs.rdx, regs.rcx, regs.rbx, regs.rsi, regs.rdi, regs.rbp, regs.rsp, regs.r8,
        regs.r9, regs.r10, regs.r11, regs.r12, regs.r13, regs.r14, regs.r15, regs.rip}) {
    snapshot->registers.set(static_cast<Reg>(number++), value);
  }
  // A pthread's control block, to which FS points, lies just above its stack.
  const bool on_main_stack = stop.main_stack_end - regs.rsp < stop.stack_limit;
  const std::uint64_t end = on_main_stack ? stop.main_stack_end : regs.fs_base;
  snapshot->bytes = copy_stack(stop.tid, regs.rsp, end, stop.stack_limit);

  // From now on /proc will call this restart_syscall.
  const auto call = static_cast<std::int32_t>(regs.orig_rax);
  if (call >= 0 && static_cast<std::int64_t>(regs.rax) == kRestartBlock) {
    const SyscallAbi abi = abi_of(regs);
    snapshot->syscall = Syscall{abi, call, abi == SyscallAbi::x86 ? regs.rbx : regs.rdi};
  }
  return snapshot;
}

// False if the calling thread is still a tracer, and must exit to end that.
bool perform(Stop& stop) {
  const Hold hold;
  if (!hold.granted()) return true;
  if (ptrace(PTRACE_SEIZE, raw(stop.tid), nullptr, nullptr) != 0) {
    stop.refused = errno != ESRCH;
    return true;
  }
  // A thread that calls exec takes its process's id, and would no longer answer to its own. So we
  // wait for any tracee of this thread; if the interrupt missed it, it must not stay traced.
  if (ptrace(PTRACE_INTERRUPT, raw(stop.tid), nullptr, nullptr) != 0) return false;
  siginfo_t report{};
  constexpr int kPeekAtOwn = WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD;
  if (waitid(P_ALL, 0, &report, kPeekAtOwn) != 0 || report.si_code != CLD_TRAPPED) return false;

  user_regs_struct regs{};
  if (ptrace(PTRACE_GETREGS, report.si_pid, nullptr, &regs) != 0) return false;
  undo_interruption(report.si_pid, regs);
  if (report.si_pid == raw(stop.tid)) stop.snapshot = take_snapshot(stop, regs);

  const bool is_signal = report.si_status >> 8 == 0;
  const std::intptr_t signal = is_signal ? report.si_status : 0;
  return ptrace(PTRACE_DETACH, report.si_pid, nullptr, signal) == 0;
}

}  // namespace

struct Stopper::Pool {
  std::mutex mutex;
  std::condition_variable work, tracer_left;
  std::deque<std::shared_ptr<Stop>> queue;
  std::size_t tracers = 0;
  std::size_t busy = 0;
  bool closing = false;

  void trace() {
    std::unique_lock lock(mutex);
    for (bool reusable = true; reusable;) {
      work.wait(lock, [&] { return closing || !queue.empty(); });
      if (closing) break;
      const std::shared_ptr<Stop> stop = std::move(queue.front());
      queue.pop_front();
      ++busy;
      lock.unlock();
      reusable = perform(*stop);
      lock.lock();
      --busy;
      stop->done = true;
    }
    --tracers;
    tracer_left.notify_all();
  }

  // Tracers take no signals: those are for the thread that decides when to stop recording.
  static bool add_tracer(const std::shared_ptr<Pool>& pool) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool added = true;
    try {
      std::thread([pool] { pool->trace(); }).detach();
      ++pool->tracers;
    } catch (const std::system_error&) {
      added = false;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return added;
  }
};

Stopper::Stopper() : pool_(std::make_shared<Pool>()) { suspend_only_between_holds(); }

void Stopper::close() {
  std::unique_lock lock(pool_->mutex);
  if (std::exchange(pool_->closing, true)) return;
  pool_->work.notify_all();
  pool_->tracer_left.wait_for(lock, std::chrono::milliseconds(500),
                              [&] { return pool_->tracers == 0; });
}

bool Stopper::request(std::shared_ptr<Stop> stop) {
  {
    const std::lock_guard lock(pool_->mutex);
    if (pool_->closing) return false;
    const bool one_is_free = pool_->busy + pool_->queue.size() < pool_->tracers;
    if (!one_is_free && (pool_->tracers == kMostTracers || !Pool::add_tracer(pool_))) return false;
    pool_->queue.push_back(std::move(stop));
  }
  pool_->work.notify_one();
  return true;
}

}  // namespace dwell::rootless
