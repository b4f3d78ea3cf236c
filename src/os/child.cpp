#include "os/child.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <optional>

#include "base/error.h"

namespace dwell {
namespace {

[[noreturn]] void wait_and_exec(int channel, char* const* words) {
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
    execvp(words[0], words);
    const int error = errno;
    send(channel, &error, sizeof error, MSG_NOSIGNAL);
  }
  _exit(127);
}

Error exec_error(const std::string& program, int error) {
  const auto failure = [&](const std::string& cause, const std::string& remedy) {
    return Error(fmt::format("cannot run {}: {}", program, cause), remedy);
  };
  const bool is_path = program.find('/') != std::string::npos;
  const bool exists = access(program.c_str(), F_OK) == 0;
  if (error == ENOENT && is_path && exists) {
    return failure("its interpreter is missing", "check its #! line, or run: ldd " + program);
  }
  if (error == ENOENT && !is_path) {
    return failure("command not found", exists ? "dwell record -- ./" + program
                                               : "check the spelling, or give its path");
  }
  return failure(errno_text(error), error == EACCES
                                        ? "check that it is a program that you may execute"
                                        : "check the path");
}

std::optional<int> status_if_exited(Pid pid) {
  siginfo_t info{};
  if (waitid(P_PID, raw(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) {
    return std::nullopt;
  }
  if (info.si_code == CLD_EXITED) return info.si_status;
  if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) return 128 + info.si_status;
  return std::nullopt;  // A tracer is told of stops whatever it asks for.
}

}  // namespace

Child::Child(std::vector<std::string> command) : program_(command.at(0)) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{-1, -1};
  const bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  channel_ = Fd(ends[0]);
  const Fd childs_end(ends[1]);
  const pid_t pid = paired ? fork() : -1;
  if (pid < 0) {
    throw Error(fmt::format("cannot start {}: {}", program_, errno_text(errno)),
                "check the limits on processes and open files: ulimit -u -n");
  }
  if (pid == 0) {
    channel_ = Fd();
    wait_and_exec(childs_end.get(), words.data());
  }
  pid_ = Pid{pid};
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the kernel would discard the status.
}

Child::~Child() {
  const bool held = static_cast<bool>(channel_);
  if (held) signal(SIGKILL);
  waitpid(raw(pid_), nullptr, held ? 0 : WNOHANG);
}

void Child::release() {
  int error = 0;
  send(channel_.get(), "", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY(read(channel_.get(), &error, sizeof error)) > 0) {
    throw exec_error(program_, error);
  }
  channel_ = Fd();
}

bool Child::has_exited() const { return status_if_exited(pid_).has_value(); }
int Child::exit_status() const { return status_if_exited(pid_).value_or(1); }
void Child::signal(int number) const { kill(raw(pid_), number); }

}  // namespace dwell
