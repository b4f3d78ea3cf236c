// Small programs with known answers, run as `workload NAME [ARGUMENT]...`. Each times its own
// functions, so a test compares a recording with the same run and never with a constant.
//
//   DWELL_NAMED void nap() {
//     const Timed timed(__func__);  // "nap 10061234" is printed when the workload ends.
//     sleep_for(10 * kMillisecond);
//   }
//   DWELL_WORKLOAD(one_nap, "") { nap(); }
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

// A function that appears in stacks under exactly its own name: never inlined, cloned or mangled.
#ifdef __clang__
#define DWELL_NAMED extern "C" [[gnu::noinline]]
#else
#define DWELL_NAMED extern "C" [[gnu::noipa]]
#endif

// Defines a workload. Its body sees the words after the name as `arguments`.
#define DWELL_WORKLOAD(name, usage)                                                  \
  static void run_##name(::workload::Arguments arguments);                           \
  static const ::workload::Registration registered_##name(#name, usage, run_##name); \
  static void run_##name([[maybe_unused]] ::workload::Arguments arguments)

namespace workload {

using Nanos = std::int64_t;
inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;

// The word after the last is a null pointer, as in argv.
using Arguments = std::span<char*>;
std::int64_t number(Arguments arguments, std::size_t index, std::int64_t otherwise);

struct Registration {
  Registration(const char* name, const char* usage, void (*run)(Arguments));
};

// Adds to the line "NAME VALUE" that is printed at the end. The name must outlive the program.
void add_figure(const char* name, std::int64_t value);
// Prints and forgets the figures. For a process that will not return from main.
void print_figures();

Nanos now();

// Adds its lifetime to a figure. Its destructor also keeps the function's last call from
// becoming a jump, which would take the function off the stack.
class Timed {
 public:
  explicit Timed(const char* name) : name_(name) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { add_figure(name_, now() - start_); }

 private:
  const char* name_;
  Nanos start_ = now();
};

// The handshake: a workload prints "ready", and a test tells it to go on with SIGUSR1. That signal
// is blocked from the start of main, so it is never missed and interrupts nothing.
void say(const char* line);
inline void say_ready() { say("ready"); }
void wait_until_told();
bool told();

// Computes until that much wall time has passed.
[[gnu::noinline]] void spin_for(Nanos duration);
// One clock_nanosleep call.
[[gnu::noinline]] void sleep_for(Nanos duration);
// Returns once that thread of this process is in an interruptible sleep.
void wait_until_asleep(pid_t tid);
// Confines this thread, and those that it starts, to the last CPU that it may use.
void pin_to_one_cpu();
// Ends the program with errno's text unless `ok`.
void require(bool ok, const char* what);

// Runs the body in a new process, which prints its own figures. The caller waits for it.
pid_t start_child(const std::function<void()>& body);

// A thread with a name of up to 15 bytes, joined with the object.
class Thread {
 public:
  Thread(const char* name, std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

 private:
  const char* name_;
  std::function<void()> body_;
  pthread_t handle_{};
};

// Carries single bytes, for one thread or process to wait on another.
class Pipe {
 public:
  Pipe();
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  [[gnu::noinline]] void send() const;
  [[gnu::noinline]] void receive() const;

 private:
  int ends_[2] = {};
};

}  // namespace workload
