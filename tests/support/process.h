// Runs programs for tests.
#pragma once

#include <sys/types.h>

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"

namespace dwell::test {

using Words = std::vector<std::string>;
Words operator+(Words left, const Words& right);

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

struct Outcome {
  int status = 0;  // 128 + N if signal N ended it.
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

struct RunOptions {
  std::string directory;
  Words environment;  // "KEY=VALUE", added to ours less DEBUGINFOD_URLS and SUDO_*.
  std::string input;
};

// Runs in a process group of its own, which is killed with the object.
class Process {
 public:
  explicit Process(const Words& command, const RunOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  // What it has written so far.
  std::string out() const;
  std::string err() const;
  Outcome wait();

 private:
  Fd out_, err_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

Outcome run(const Words& command, const RunOptions& options = {});

// Runs the built program, which reads no config file of the user's unless HOME is given.
Outcome run_dwell(const Words& arguments, const RunOptions& options = {});

bool on_path(std::string_view program);

// Polls until the condition holds. Gives up after a minute, which even an emulated machine meets.
bool eventually(const std::function<bool()>& condition);

}  // namespace dwell::test
