#include "support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ostream>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

Fd memory_file() { return Fd(memfd_create("stream", MFD_CLOEXEC)); }

std::string content_of(const Fd& file) {
  return read_file("/proc/self/fd/" + std::to_string(file.get())).value_or("");
}

[[noreturn]] void become(Words command, RunOptions options) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A test runner in the background has these ignored, and that would be inherited.
  for (const int number : {SIGINT, SIGQUIT, SIGPIPE, SIGHUP}) std::signal(number, SIG_DFL);
  for (const char* name : {"DEBUGINFOD_URLS", "SUDO_UID", "SUDO_GID", "XDG_CONFIG_HOME"}) {
    unsetenv(name);
  }
  for (std::string& entry : options.environment) putenv(entry.data());
  if (!options.directory.empty() && chdir(options.directory.c_str()) != 0) _exit(126);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  _exit(127);
}

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n--- stdout\n"
                << outcome.out << "--- stderr\n"
                << outcome.err;
}

Process::Process(const Words& command, const RunOptions& options)
    : out_(memory_file()), err_(memory_file()) {
  const Fd input = memory_file();
  DWELL_CHECK(write_all(input.get(), options.input));
  lseek(input.get(), 0, SEEK_SET);
  // Several processes may write at once, and a memory file's position is not atomic.
  for (const Fd* stream : {&out_, &err_}) fcntl(stream->get(), F_SETFL, O_APPEND);
  pid_ = fork();
  DWELL_CHECK(pid_ >= 0);
  if (pid_ != 0) return;
  dup2(input.get(), STDIN_FILENO);
  dup2(out_.get(), STDOUT_FILENO);
  dup2(err_.get(), STDERR_FILENO);
  become(command, options);
}

Process::~Process() {
  // The child is reaped only here, so its id still names its group and nobody else's.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const { kill(pid_, number); }
std::string Process::out() const { return content_of(out_); }
std::string Process::err() const { return content_of(err_); }

Outcome Process::wait() {
  if (!status_) {
    siginfo_t info{};
    while (waitid(P_PID, pid_, &info, WEXITED | WNOWAIT) != 0) DWELL_CHECK(errno == EINTR);
    status_ = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }
  return {*status_, out(), err()};
}

Outcome run(const Words& command, const RunOptions& options) {
  return Process(command, options).wait();
}

Outcome run_dwell(const Words& arguments, const RunOptions& options) {
  RunOptions isolated = options;
  isolated.environment = Words{"HOME=/nonexistent"} + options.environment;
  return run(Words{build_path("dwell")} + arguments, isolated);
}

bool on_path(std::string_view program) {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "", ':')) {
    if (access((std::string(folder) + "/" + std::string(program)).c_str(), X_OK) == 0) return true;
  }
  return false;
}

bool eventually(const std::function<bool()>& condition) {
  const Nanos deadline = monotonic_now() + 60 * kSecond;
  while (!condition()) {
    if (monotonic_now() > deadline) return false;
    usleep(5000);
  }
  return true;
}

}  // namespace dwell::test
