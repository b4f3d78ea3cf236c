// Futex and other system calls whose wakers, results and callers are known.
#include <linux/futex.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "workloads/workload.h"

namespace workload {
namespace {

using Word = std::atomic<int>;

// The fourth argument is a time-out for some operations, and a count for others.
long futex(Word* word, int operation, int value, std::uintptr_t fourth = 0, Word* second = nullptr,
           int third = 0) {
  return syscall(SYS_futex, word, operation, value, fourth, second, third);
}

// A thread that is asleep in its body by the time it has been constructed.
class Sleeper {
 public:
  Sleeper(const char* name, const std::function<void()>& body)
      : thread_(name, [this, body] {
          tid_ = gettid();
          body();
        }) {
    while (tid_ == 0) sched_yield();
    wait_until_asleep(tid_);
  }
  pid_t tid() const { return tid_; }

 private:
  std::atomic<pid_t> tid_ = 0;
  Thread thread_;
};

constexpr int kNodes = 15;
std::array<pid_t, kNodes> node_tids;

}  // namespace

extern "C" {
std::array<Word, kNodes> gates;
Word condition_word, requeued_word, bitset_word, inheriting_word, lonely_word, signalled_word;
pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
}

DWELL_NAMED void await_parent(int node) {
  while (gates[node] == 0) futex(&gates[node], FUTEX_WAIT_PRIVATE, 0);
}

DWELL_NAMED void wake_children(int node) {
  for (int child = 2 * node + 1; child <= 2 * node + 2 && child < kNodes; ++child) {
    gates[child] = 1;
    require(futex(&gates[child], FUTEX_WAKE_PRIVATE, 1) == 1, "wake a child");
  }
}

// The main thread and 14 others wake each other as a binary tree, and "edge WAKER WOKEN" is printed
// for each wake. A join would be one more, so the threads report through a pipe and never return.
DWELL_WORKLOAD(wake_tree, "") {
  const Pipe progress;
  node_tids[0] = gettid();
  const std::function<void(int)> start_from = [&](int node) {
    if (node < kNodes) {
      char name[32];
      std::snprintf(name, sizeof name, "node-%d", node);
      const Sleeper sleeper(name, [&] {
        await_parent(node);
        wake_children(node);
        progress.send();
        pause();
      });
      node_tids[node] = sleeper.tid();
      return start_from(node + 1);
    }
    wake_children(0);
    for (int child = 1; child < kNodes; ++child) {
      progress.receive();
      std::printf("edge %d %d\n", node_tids[(child - 1) / 2], node_tids[child]);
    }
    print_figures();
    _exit(0);
  };
  start_from(1);
}

namespace {

void requeue() {
  const Sleeper first("woken", [] { futex(&condition_word, FUTEX_WAIT, 0); });
  const Sleeper second("requeued", [] { futex(&condition_word, FUTEX_WAIT, 0); });
  require(futex(&condition_word, FUTEX_CMP_REQUEUE, 1, 1, &requeued_word) == 2, "requeue");
  require(futex(&requeued_word, FUTEX_WAKE, 1) == 1, "wake the requeued thread");
}

void bitsets() {
  const auto with_bits = [](int operation, int value, int bits) {
    return futex(&bitset_word, operation, value, 0, nullptr, bits);
  };
  const Sleeper first("bit-1", [&] { with_bits(FUTEX_WAIT_BITSET, 0, 1); });
  const Sleeper second("bit-2", [&] { with_bits(FUTEX_WAIT_BITSET, 0, 2); });
  require(with_bits(FUTEX_WAKE_BITSET, 9, 2) == 1, "wake by bitset");
  const Thread other("bit-waker", [&] { with_bits(FUTEX_WAKE_BITSET, 9, 1); });
}

void priority_inheritance() {
  inheriting_word = gettid();
  const Sleeper heir("heir", [] { futex(&inheriting_word, FUTEX_LOCK_PI, 0); });
  require(futex(&inheriting_word, FUTEX_UNLOCK_PI, 0) == 0, "unlock with inheritance");
}

void no_wakes() {
  const timespec limit{0, 2 * kMillisecond};
  futex(&lonely_word, FUTEX_WAKE, 1);
  futex(&lonely_word, FUTEX_WAIT, 1);
  futex(&lonely_word, FUTEX_WAIT, 0, reinterpret_cast<std::uintptr_t>(&limit));

  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGUSR2, &action, nullptr);
  const Sleeper sleeper("signalled", [] { futex(&signalled_word, FUTEX_WAIT, 0); });
  tgkill(getpid(), sleeper.tid(), SIGUSR2);
}

// Each process has the word at an address of its own.
void across_processes() {
  const int file = memfd_create("word", 0);
  require(ftruncate(file, sizeof(Word)) == 0, "ftruncate");
  const auto map = [&] {
    return static_cast<Word*>(mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  };
  Word* ours = map();
  start_child([&] {
    pthread_setname_np(pthread_self(), "child");
    futex(map(), FUTEX_WAIT, 0);
  });
  while (futex(ours, FUTEX_WAKE, 1) == 0) sleep_for(kMillisecond);
  wait(nullptr);
}

}  // namespace

DWELL_WORKLOAD(futex_operations, "") {
  requeue();
  bitsets();
  priority_inheritance();
  no_wakes();
  across_processes();
}

DWELL_NAMED void post_entry() {
  const Timed timed(__func__);
  pthread_mutex_lock(&ledger_lock);
  pthread_mutex_unlock(&ledger_lock);
}

DWELL_NAMED void close_books() {
  const Timed timed(__func__);
  pthread_mutex_unlock(&ledger_lock);
}

DWELL_NAMED void await_job(const bool& closed) {
  pthread_mutex_lock(&queue_lock);
  while (!closed) pthread_cond_wait(&queue_filled, &queue_lock);
  pthread_mutex_unlock(&queue_lock);
}

// Five waits for a global mutex, beside a longer wait for work.
DWELL_WORKLOAD(held_ledger, "") {
  bool closed = false;
  const Sleeper idler("idler", [&] { await_job(closed); });
  for (int round = 0; round < 5; ++round) {
    pthread_mutex_lock(&ledger_lock);
    const Sleeper clerk("clerk", post_entry);
    sleep_for(50 * kMillisecond);
    close_books();
  }
  pthread_mutex_lock(&queue_lock);
  closed = true;
  pthread_mutex_unlock(&queue_lock);
  pthread_cond_signal(&queue_filled);
}

DWELL_NAMED void poll_five_times() {
  const Timed timed(__func__);
  for (int round = 0; round < 5; ++round) poll(nullptr, 0, 10);
}

DWELL_WORKLOAD(five_polls, "") {
  poll_five_times();
  for (int round = 0; round < 3; ++round) require(close(-1) < 0 && errno == EBADF, "close");
}

// Call 20 is getpid on i386 and writev on x86-64. A kernel without 32-bit calls sends SIGSEGV.
DWELL_WORKLOAD(call_as_32_bit, "") {
  long result = 20;
  asm volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
  require(result == getpid(), "getpid through int 0x80");
}

}  // namespace workload
