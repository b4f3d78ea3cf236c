#include "read/ctf/confined.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace dwell::ctf {
namespace {

constexpr int kPipeBytes = 1 << 20;
constexpr int kCheckMilliseconds = 100;

[[noreturn]] void run_child(int fd, const std::function<void(WireWriter&)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "dwell-ctf");
  for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // The library keeps a file open for each stream.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);

  WireWriter out(fd);
  try {
    work(out);
    out.begin(Tag::done);
  } catch (const std::exception& error) {
    out.begin(Tag::failure);
    out.text(error.what());
  }
  out.end();
  out.flush();
  _exit(0);
}

Nanos cpu_time_of(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

// Without the files that it maps.
std::uint64_t memory_of(pid_t pid) {
  const std::string line = read_file(fmt::format("/proc/{}/statm", pid)).value_or("");
  std::string_view words = line;
  std::array<std::uint64_t, 3> pages{};  // Mapped, resident, and of those in files.
  for (std::uint64_t& count : pages)
    count = parse_integer<std::uint64_t>(take_word(words)).value_or(0);
  return (pages[1] - pages[2]) * static_cast<std::uint64_t>(getpagesize());
}

}  // namespace

Confined::Confined(const std::function<void(WireWriter&)>& work, Patience patience)
    : patience_(patience), first_memory_(memory_of(getpid())), buffer_(kPipeBytes) {
  std::array<int, 2> ends{-1, -1};
  const bool has_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
  pipe_ = Fd(ends[0]);
  const Fd child_end(ends[1]);
  if (!has_pipe || (pid_ = fork()) < 0) {
    throw Error("cannot start the process that decodes CTF: " + errno_text(errno),
                "raise the limits on processes and open files");
  }
  if (pid_ == 0) {
    pipe_ = {};
    run_child(child_end.get(), work);
  }
  fcntl(pipe_.get(), F_SETPIPE_SZ, kPipeBytes);
}

Confined::~Confined() { stop(); }

void Confined::stop() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = -1;
  if (!fate_.empty()) return;
  fate_ =
      WIFSIGNALED(status) ? fmt::format("crashed ({})", strsignal(WTERMSIG(status))) : "gave up";
}

std::string Confined::fate() {
  stop();
  return fate_;
}

bool Confined::wait_for_output() {
  std::optional<Nanos> cpu_time;
  for (pollfd readable{pipe_.get(), POLLIN, 0}; poll(&readable, 1, kCheckMilliseconds) <= 0;) {
    const Nanos used = cpu_time_of(pid_);
    if (!cpu_time) cpu_time = used;
    if (used - *cpu_time > patience_.cpu_time) {
      fate_ = "made no progress in " + format_duration(patience_.cpu_time);
    } else if (memory_of(pid_) > first_memory_ + patience_.memory) {
      fate_ = "took over " + format_bytes(patience_.memory) + " of memory";
    }
    if (!fate_.empty()) return false;
  }
  return true;
}

bool Confined::fill() {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ == buffer_.size()) buffer_.resize(2 * end_);
  while (wait_for_output()) {
    const ssize_t size = read(pipe_.get(), buffer_.data() + end_, buffer_.size() - end_);
    if (size < 0 && errno == EINTR) continue;
    end_ += size > 0 ? static_cast<std::size_t>(size) : 0;
    return size > 0;
  }
  return false;
}

std::optional<Bytes> Confined::next() {
  do {
    ByteCursor cursor(Bytes(buffer_).subspan(begin_, end_ - begin_));
    const Bytes record = cursor.take(cursor.read<std::uint32_t>());
    if (cursor.ok()) {
      begin_ += cursor.position();
      return record;
    }
  } while (fill());
  return std::nullopt;
}

}  // namespace dwell::ctf
