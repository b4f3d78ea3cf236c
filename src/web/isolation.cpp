#include "web/isolation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/fd.h"
#include "base/text.h"

namespace dwell {
namespace {

[[noreturn]] void cannot_start(int error) {
  throw HttpError(503, "cannot start a process for the query: " + errno_text(error));
}

// A pipe would need writing and reading in turns.
Fd file_with(const std::string& bytes) {
  Fd file(memfd_create("request", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes) || lseek(file.get(), 0, SEEK_SET) != 0) {
    cannot_start(errno);
  }
  return file;
}

class QueryProcess {
 public:
  QueryProcess(const std::string& request, int recording) {
    const Fd input = file_with(request);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start(errno);
    output_ = Fd(ends[0]);
    const Fd childs_end(ends[1]);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, childs_end.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, recording, kIsolatedRecordingFd);
    // Its warnings would repeat the server's own, and the terminal may be a file.
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, kIsolatedRecordingFd + 1);
    std::array<std::string, 2> words{"dwell", std::string(kIsolatedArgument)};
    const std::array<char*, 3> argv{words[0].data(), words[1].data(), nullptr};
    const int error = posix_spawn(&pid_, "/proc/self/exe", &files, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) cannot_start(error);
  }
  QueryProcess(const QueryProcess&) = delete;
  QueryProcess& operator=(const QueryProcess&) = delete;
  ~QueryProcess() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    wait();
  }

  // Waits some milliseconds at most. Returns false at the end.
  bool read_into(std::string& answer) const {
    pollfd watched{.fd = output_.get(), .events = POLLIN};
    if (poll(&watched, 1, 10) <= 0) return true;
    std::array<char, 1 << 16> bytes{};
    const ssize_t count = read(output_.get(), bytes.data(), bytes.size());
    if (count > 0) answer.append(bytes.data(), count);
    return count > 0 || (count < 0 && errno == EINTR);
  }

  // RLIMIT_AS would count the address space that DuckDB's threads and allocator only reserve.
  std::int64_t resident_bytes() const {
    const std::string sizes = read_file(fmt::format("/proc/{}/statm", pid_)).value_or("");
    std::string_view rest = sizes;
    take_word(rest);
    return parse_integer<std::int64_t>(take_word(rest)).value_or(0) * getpagesize();
  }

  int wait() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

 private:
  pid_t pid_ = 0;
  Fd output_;
};

[[noreturn]] void report_failure(int status, const std::string& output) {
  if (WIFSIGNALED(status)) {
    throw Error(fmt::format("the query's process died: {}", strsignal(WTERMSIG(status))),
                WTERMSIG(status) == SIGKILL ? "a query that needs less memory" : "");
  }
  FormFields failure;
  add_form_fields(output, failure);
  if (WEXITSTATUS(status) == kIsolatedWrongUsage) {
    throw UsageError(failure["error"], failure["remedy"]);
  }
  if (WEXITSTATUS(status) == kIsolatedFailure) throw Error(failure["error"], failure["remedy"]);
  throw Error(fmt::format("the query's process exited with {}", WEXITSTATUS(status)));
}

}  // namespace

QueryLimits default_query_limits() {
  const std::int64_t installed = sysconf(_SC_PHYS_PAGES) * getpagesize();
  return {60 * kSecond, std::min<std::int64_t>(installed / 2, 8'000'000'000)};
}

std::optional<std::string> answer_in_child(const std::string& route, const FormFields& fields,
                                           const Recording& recording, const QueryLimits& limits,
                                           const std::function<bool()>& abandoned) {
  const Nanos start = monotonic_now();
  const FormFields job{
      {"route", route}, {"path", recording.path()}, {"form", form_encoded(fields)}};
  QueryProcess child(form_encoded(job), recording.descriptor());
  std::string output;
  while (child.read_into(output)) {
    if (abandoned()) return std::nullopt;
    if (monotonic_now() - start > limits.time) {
      throw Error("the query was stopped after " + format_duration(limits.time),
                  "select less time or fewer threads, or raise dwell ui --query-time");
    }
    if (child.resident_bytes() > limits.memory_bytes) {
      throw Error("the query was stopped at " + format_bytes(limits.memory_bytes) + " of memory",
                  "select less time or fewer threads, or raise dwell ui --query-memory");
    }
    if (output.size() > kMostAnswerBytes) {
      throw Error("the answer is larger than " + format_bytes(kMostAnswerBytes),
                  "fewer rows or columns, or dwell sql, which has no limit");
    }
  }
  if (const int status = child.wait(); status != 0) report_failure(status, output);
  return output;
}

}  // namespace dwell
