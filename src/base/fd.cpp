#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace dwell {

Fd::~Fd() {
  if (fd_ < 0) return;
  const int error = errno;
  close(fd_);
  errno = error;
}

Fd Fd::duplicate() const { return Fd(fcntl(fd_, F_DUPFD_CLOEXEC, 0)); }

Fd open_for_reading(const std::string& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

Fd open_regular_file(const std::string& path) {
  const Fd handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status {};
  if (!handle || fstat(handle.get(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return {};
  }
  return open_for_reading("/proc/self/fd/" + std::to_string(handle.get()));
}

std::optional<std::string> read_all(int fd) {
  std::string bytes;
  std::array<char, 16384> block;
  for (;;) {
    const ssize_t size = read(fd, block.data(), block.size());
    if (size == 0) return bytes;
    if (size > 0) bytes.append(block.data(), size);
    if (size < 0 && errno != EINTR) return std::nullopt;
  }
}

std::optional<std::string> read_file(const std::string& path) {
  const Fd fd = open_for_reading(path);
  return fd ? read_all(fd.get()) : std::nullopt;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(fd, bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return false;
    if (size > 0) bytes.remove_prefix(size);
  }
  return true;
}

}  // namespace dwell
