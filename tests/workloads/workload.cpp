#include "workloads/workload.h"

#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

namespace workload {
namespace {

sigset_t go_signal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  return set;
}

// Before main, so that every thread inherits the mask.
[[gnu::constructor]] void block_go_signal() {
  const sigset_t set = go_signal();
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

}  // namespace

std::int64_t number(Arguments arguments, std::size_t index, std::int64_t otherwise) {
  return index < arguments.size() ? std::strtoll(arguments[index], nullptr, 10) : otherwise;
}

Nanos now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void say(const char* line) {
  std::puts(line);
  std::fflush(stdout);
}

void wait_until_told() {
  const sigset_t set = go_signal();
  int received = 0;
  sigwait(&set, &received);
}

bool told() {
  const sigset_t set = go_signal();
  const timespec at_once{};
  return sigtimedwait(&set, nullptr, &at_once) == SIGUSR1;
}

void spin_for(Nanos duration) {
  const Nanos end = now() + duration;
  std::uint64_t state = 1;
  while (now() < end) {
    for (int step = 0; step < 2000; ++step) {
      state = state * 6364136223846793005U + 1;
      asm volatile("" : "+r"(state));
    }
  }
}

void sleep_for(Nanos duration) {
  const timespec time{duration / kSecond, duration % kSecond};
  require(nanosleep(&time, nullptr) == 0, "nanosleep");
}

void wait_until_asleep(pid_t tid) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
  for (char state = 0; state != 'S'; sched_yield()) {
    std::FILE* file = std::fopen(path, "r");
    require(file != nullptr && std::fscanf(file, "%*[^)]) %c", &state) == 1, path);
    std::fclose(file);
  }
}

void pin_to_one_cpu() {
  cpu_set_t cpus;
  require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "sched_getaffinity");
  int last = CPU_SETSIZE - 1;
  while (!CPU_ISSET(last, &cpus)) --last;
  CPU_ZERO(&cpus);
  CPU_SET(last, &cpus);
  require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

void require(bool ok, const char* what) {
  if (ok) return;
  std::perror(what);
  _exit(1);
}

pid_t start_child(const std::function<void()>& body) {
  print_figures();
  const pid_t child = fork();
  require(child >= 0, "fork");
  if (child != 0) return child;
  body();
  print_figures();
  _exit(0);
}

Thread::Thread(const char* name, std::function<void()> body) : name_(name), body_(std::move(body)) {
  const auto start = [](void* argument) -> void* {
    const auto* self = static_cast<Thread*>(argument);
    pthread_setname_np(pthread_self(), self->name_);
    self->body_();
    return nullptr;
  };
  require(pthread_create(&handle_, nullptr, start, this) == 0, "pthread_create");
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

Pipe::Pipe() { require(pipe(ends_) == 0, "pipe"); }

Pipe::~Pipe() {
  for (const int end : ends_) close(end);
}

void Pipe::send() const { require(write(ends_[1], "x", 1) == 1, "write"); }

void Pipe::receive() const {
  char byte = 0;
  require(read(ends_[0], &byte, 1) == 1, "read");
}

}  // namespace workload
