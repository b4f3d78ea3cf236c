// Stacks that are large, or that pass through unusual code.
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <csignal>
#include <ctime>
#include <deque>
#include <vector>

#include "workloads/workload.h"

namespace workload {
namespace {

// By CPU time, so that even a starved thread is sampled often.
template <class Step>
void repeat_for_cpu_time(Step step) {
  const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 5;
  while (std::clock() < end) {
    for (int i = 0; i < 10'000; ++i) step();
  }
}

}  // namespace

DWELL_NAMED void sleep_at_bottom(std::int64_t times) {
  const Timed timed(__func__);
  for (std::int64_t i = 0; i < times; ++i) sleep_for(2 * kMillisecond);
}

// A frame is a kilobyte, with its return address.
DWELL_NAMED void descend(std::int64_t frames, std::int64_t sleeps) {
  volatile char locals[1008];
  locals[0] = 0;
  if (frames > 1) {
    descend(frames - 1, sleeps);
  } else {
    sleep_at_bottom(sleeps);
  }
  locals[1] = locals[0];
}

// On the main thread, and on THREADS others at the same time.
DWELL_WORKLOAD(large_stack, "KILOBYTES [THREADS [SLEEPS]]") {
  const auto body = [=] { descend(number(arguments, 0, 60), number(arguments, 2, 10)); };
  std::deque<Thread> threads;
  for (std::int64_t i = number(arguments, 1, 1); i > 0; --i) threads.emplace_back("deep", body);
  body();
}

DWELL_NAMED void keep_secret() {
  const Timed timed(__func__);
  [[maybe_unused]] volatile char secret[256];
  for (volatile char& letter : secret) letter = 'z';
  for (int i = 0; i < 3; ++i) sleep_for(5 * kMillisecond);
}

DWELL_WORKLOAD(secret_on_stack, "") { keep_secret(); }

DWELL_NAMED void read_clock() {
  const Timed timed(__func__);
  // The coarse clock never needs a system call, whatever the machine's clock source.
  timespec time{};
  repeat_for_cpu_time([&] { clock_gettime(CLOCK_MONOTONIC_COARSE, &time); });
}

DWELL_WORKLOAD(vdso, "") { read_clock(); }

// The callee is two instructions, so a good share of the samples falls on its PLT entry.
DWELL_NAMED void call_through_plt() {
  const Timed timed(__func__);
  repeat_for_cpu_time([] { gnu_get_libc_version(); });
}

DWELL_WORKLOAD(plt, "") { call_through_plt(); }

DWELL_NAMED void called_back() {
  const Timed timed(__func__);
  for (int i = 0; i < 3; ++i) sleep_for(5 * kMillisecond);
}

// Each is unloaded before the next, which therefore lands at the same address.
DWELL_WORKLOAD(plugins, "LIBRARY...") {
  for (const char* path : arguments) {
    void* library = dlopen(path, RTLD_NOW);
    require(library != nullptr, path);
    reinterpret_cast<void (*)(void (*)())>(dlsym(library, "enter_plugin"))(called_back);
    dlclose(library);
  }
}

// After a quiet while, each is loaded, deleted, used for a moment and unloaded.
DWELL_WORKLOAD(passing_plugins, "LIBRARY...") {
  for (const char* path : arguments) {
    sleep_for(730 * kMillisecond);
    void* library = dlopen(path, RTLD_NOW);
    require(library != nullptr && unlink(path) == 0, path);
    reinterpret_cast<void (*)(void (*)())>(dlsym(library, "enter_plugin"))(called_back);
    dlclose(library);
  }
}

// Once told, the last of so many threads that already exist loads it, and keeps it until told
// again.
DWELL_WORKLOAD(plugin_in_crowd, "LIBRARY THREADS") {
  const Pipe go, end;
  const std::int64_t count = number(arguments, 1, 100);
  std::deque<Thread> idle;
  for (std::int64_t i = 0; i < count; ++i) idle.emplace_back("idle", [&] { end.receive(); });
  const Thread loader("loader", [&] {
    go.receive();
    void* library = dlopen(arguments[0], RTLD_NOW);
    require(library != nullptr, arguments[0]);
    reinterpret_cast<void (*)(void (*)())>(dlsym(library, "enter_plugin"))(called_back);
    say("loaded");
  });
  say_ready();
  wait_until_told();
  go.send();
  wait_until_told();
  for (std::int64_t i = 0; i < count; ++i) end.send();
}

DWELL_NAMED void handler_on_own_stack(int /*signal*/) {
  const Timed timed(__func__);
  for (int i = 0; i < 3; ++i) sleep_for(5 * kMillisecond);
}

DWELL_WORKLOAD(alternate_stack, "") {
  std::vector<char> memory(1 << 20);
  const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  require(sigaltstack(&stack, nullptr) == 0, "sigaltstack");
  struct sigaction action {};
  action.sa_handler = handler_on_own_stack;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR2, &action, nullptr);
  std::raise(SIGUSR2);
}

}  // namespace workload
