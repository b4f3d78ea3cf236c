// Programs in which an id, a name, an address or a stack comes to mean something else.
//
// Each function that waits has one true caller, so a test can tell a wrong stack from a right one.
#include <dlfcn.h>
#include <linux/sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "workloads/workload.h"

namespace workload {
namespace {

// Long enough for a recorder that polls, also on a busy machine.
[[gnu::always_inline]] inline void work_and_wait() {
  for (int round = 0; round < 3; ++round) {
    spin_for(10 * kMillisecond);
    sleep_for(40 * kMillisecond);
  }
}

void become(const char* name) {
  const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  execl(program, program, name, nullptr);
  require(false, program);
}

}  // namespace

DWELL_NAMED void first_act() {
  const Timed timed(__func__);
  work_and_wait();
}

DWELL_NAMED void second_act() {
  const Timed timed(__func__);
  work_and_wait();
}

DWELL_WORKLOAD(first_act, "") { first_act(); }
DWELL_WORKLOAD(second_act, "") { second_act(); }

// Two programs in turn under one pid. It takes root, and a pid namespace in which that is free.
DWELL_WORKLOAD(one_pid_twice, "PID") {
  const auto wanted = static_cast<pid_t>(number(arguments, 0, 5000));
  for (const char* name : {"first_act", "second_act"}) {
    clone_args request{.exit_signal = SIGCHLD,
                       .set_tid = reinterpret_cast<std::uintptr_t>(&wanted),
                       .set_tid_size = 1};
    const long child = syscall(SYS_clone3, &request, sizeof request);
    require(child >= 0, "clone3");
    if (child == 0) become(name);
    // It lingers as a zombie, and is then replaced at once.
    siginfo_t ending{};
    waitid(P_PID, wanted, &ending, WEXITED | WNOWAIT);
    sleep_for(20 * kMillisecond);
    waitpid(wanted, nullptr, 0);
  }
}

DWELL_WORKLOAD(second_act_by_exec, "") {
  const Thread thread("usurper", [] {
    first_act();
    become("second_act");
  });
}

// One thread renames itself, and is then renamed by another.
DWELL_WORKLOAD(renamed, "") {
  const Pipe turn;
  const Pipe renamed;
  pthread_t handle{};
  const Thread thread("larva", [&] {
    first_act();
    handle = pthread_self();
    pthread_setname_np(handle, "pupa");
    turn.send();
    renamed.receive();
    second_act();
  });
  turn.receive();
  pthread_setname_np(handle, "moth) R (1");
  renamed.send();
}

// The second takes the place of the first, with nothing in between that would show.
// FILLER mappings are made and dropped beforehand, to fill a recorder's ring.
DWELL_WORKLOAD(swap_plugins, "FIRST SECOND [FILLER]") {
  require(arguments.size() >= 2, "two libraries");
  const auto enter = [](void* library, const char* figure, void (*act)()) {
    require(library != nullptr, "dlopen");
    void* entry = dlsym(library, "enter_plugin");
    add_figure(figure, reinterpret_cast<std::intptr_t>(entry));
    reinterpret_cast<void (*)(void (*)())>(entry)(act);
    asm volatile("");
  };
  pin_to_one_cpu();
  void* first = dlopen(arguments[0], RTLD_NOW);
  enter(first, "first_address", first_act);
  for (std::int64_t i = number(arguments, 2, 0); i > 0; --i) {
    munmap(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
  }
  dlclose(first);
  enter(dlopen(arguments[1], RTLD_NOW), "second_address", second_act);
}

namespace {

ucontext_t scheduler;
ucontext_t fibers[2];

}  // namespace

DWELL_NAMED void first_fiber() {
  swapcontext(&fibers[0], &fibers[1]);
  first_act();
  asm volatile("");
}

DWELL_NAMED void second_fiber() {
  second_act();
  swapcontext(&fibers[1], &fibers[0]);
  asm volatile("");
}

// Their stacks are neighbours, so a copy of the lower runs on into the live frames of the other.
DWELL_WORKLOAD(fibers, "") {
  constexpr std::size_t kStackBytes = 32 << 10;
  std::vector<char> memory(2 * kStackBytes);
  for (const int i : {0, 1}) {
    getcontext(&fibers[i]);
    fibers[i].uc_stack = {.ss_sp = &memory[(1 - i) * kStackBytes], .ss_size = kStackBytes};
    fibers[i].uc_link = &scheduler;
    makecontext(&fibers[i], i == 0 ? first_fiber : second_fiber, 0);
  }
  swapcontext(&scheduler, &fibers[0]);
}

DWELL_NAMED void act_in_handler(int /*signal*/) {
  first_act();
  asm volatile("");
}

DWELL_NAMED void raise_on_other_stack() {
  std::raise(SIGUSR2);
  asm volatile("");
}

DWELL_WORKLOAD(act_on_signal_stack, "") {
  std::vector<char> memory(64 << 10);
  const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  require(sigaltstack(&stack, nullptr) == 0, "sigaltstack");
  struct sigaction action {};
  action.sa_handler = act_in_handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR2, &action, nullptr);
  raise_on_other_stack();
  second_act();
}

}  // namespace workload
