// File descriptors, and whole-file reads.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dwell {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd < 0 ? -1 : fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  Fd duplicate() const;

 private:
  int fd_ = -1;
};

// On failure, these leave the cause in errno.
Fd open_for_reading(const std::string& path);
// Opens nothing but a regular file: a FIFO would block, and opening a device can have effects.
Fd open_regular_file(const std::string& path);
std::optional<std::string> read_all(int fd);
std::optional<std::string> read_file(const std::string& path);
bool write_all(int fd, std::string_view bytes);

}  // namespace dwell
