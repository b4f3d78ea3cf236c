// The files of /proc/PID/task/TID that the rootless backends read, hundreds of times a second.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/ids.h"
#include "base/time.h"
#include "model/state.h"

namespace dwell::rootless {

// Stays open between reads, since opening costs several times what reading does. An open file also
// keeps naming its thread when the kernel gives the tid to another.
class TaskFile {
 public:
  TaskFile(Pid pid, Tid tid, const char* name) : pid_(pid), tid_(tid), name_(name) {}

  // Valid until this thread's next read of any TaskFile. On failure errno has the cause.
  std::optional<std::string_view> read();

 private:
  Pid pid_;
  Tid tid_;
  const char* name_;
  Fd fd_;
};

// `syscall`, for a thread that is not running.
struct SyscallLine {
  std::int32_t number = -1;  // Negative outside a call, as in a page fault.
  std::array<std::uint64_t, 6> arguments{};
  std::uint64_t sp = 0;
  std::uint64_t ip = 0;
};
std::optional<SyscallLine> parse_syscall(std::string_view text);

// `schedstat`. The times are exact while the thread waits. Otherwise `run` lags by up to a tick,
// and `delay` grows only when the thread gets a CPU.
struct SchedStat {
  Nanos run = 0;
  Nanos delay = 0;
  std::uint64_t arrivals = 0;  // On a CPU.

  bool operator==(const SchedStat&) const = default;
};
std::optional<SchedStat> parse_schedstat(std::string_view text);

struct Stat {
  std::string name;
  char letter = 0;
  Pid parent{};
  bool exiting = false;
  bool forked_without_exec = false;
  // Addresses are 0 or 1 for a process that we may not inspect.
  std::uint64_t code_start = 0;
  std::uint64_t stack_start = 0;
};
std::optional<Stat> parse_stat(std::string_view text);
std::optional<Stat> stat_of(Pid pid, Tid tid);

struct Status {
  std::string escaped_name;
  char letter = 0;
  std::uint64_t threads = 0;
  std::uint64_t mapped_kb = 0;
  std::uint64_t code_kb = 0;
  std::uint64_t voluntary_switches = 0;
};
std::optional<Status> parse_status(std::string_view text);

// The wait that a state letter stands for; `unknown` if it stands for none.
State wait_state_of(char letter);
inline bool is_dead(char letter) { return letter == 'Z' || letter == 'X'; }

}  // namespace dwell::rootless
