#include "cli/standard_output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "cli/busy_notice.h"

namespace dwell {
namespace {

[[noreturn]] void fail() {
  if (errno == EPIPE) throw ClosedPipe{};
  throw Error("cannot write to standard output: " + errno_text(errno));
}

}  // namespace

void write_stdout(std::string_view bytes) {
  end_busy_notice();
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) fail();
}

void flush_stdout() {
  end_busy_notice();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail();
}

bool stdout_is_redirected() {
  struct stat status {};
  return fstat(STDOUT_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
}

bool stdout_is_stderr() {
  struct stat out {};
  struct stat err {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
         out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

}  // namespace dwell
