#include "http/stream.h"

#include <poll.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "http/sockets.h"

namespace dwell {
namespace {

void copy_address(const std::optional<HostAndPort>& address, std::string& ip, int& port) {
  if (!address) return;
  ip = address->host;
  port = address->port;
}

}  // namespace

BoundedStream::BoundedStream(int socket, SSL* tls, const Limits& limits)
    : socket_(socket), tls_(tls), limits_(limits), broken_(BIO_socket_nbio(socket, 1) == 0) {}

template <class Transfer>
ssize_t BoundedStream::patiently(Nanos patience, short direction, Transfer transfer) {
  while (!broken_) {
    ERR_clear_error();  // This thread's last connection may have left one.
    const ssize_t size = transfer();
    if (size > 0) return size;
    pollfd ready{.fd = socket_, .events = direction};
    if (tls_ != nullptr) {
      // TLS may have to write in order to read, and the reverse.
      const int why = SSL_get_error(tls_, static_cast<int>(size));
      if (why == SSL_ERROR_ZERO_RETURN) return 0;
      if (why != SSL_ERROR_WANT_READ && why != SSL_ERROR_WANT_WRITE) break;
      ready.events = why == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
      return size;
    }
    if (poll(&ready, 1, static_cast<int>(patience / kMillisecond)) == 0) break;
  }
  return -1;
}

ssize_t BoundedStream::fill() {
  if (!ahead_.empty()) return std::ssize(ahead_);
  const ssize_t size = patiently(limits_.read_patience, POLLIN, [&] {
    return tls_ != nullptr ? SSL_read(tls_, buffer_.data(), static_cast<int>(buffer_.size()))
                           : recv(socket_, buffer_.data(), buffer_.size(), 0);
  });
  if (size > 0) ahead_ = {buffer_.data(), static_cast<std::size_t>(size)};
  return size;
}

bool BoundedStream::await_head() {
  in_head_ = true;
  held_bytes_ = 0;
  return !broken_ && fill() > 0;
}

void BoundedStream::discard_input(ssize_t most) {
  while (most > 0 && fill() > 0) most -= std::ssize(std::exchange(ahead_, {}));
}

ssize_t BoundedStream::read(char* out, std::size_t size) {
  if (broken_) return -1;
  if (const ssize_t filled = fill(); filled <= 0) return filled;
  // The library reads lines a byte at a time, and the rest in blocks.
  const bool within_line = size == 1 && ahead_[0] != '\n';
  size = ahead_.copy(out, size);
  ahead_.remove_prefix(size);
  held_bytes_ = in_head_ || within_line ? held_bytes_ + size : 0;
  if (held_bytes_ <= limits_.head_bytes) return static_cast<ssize_t>(size);
  refuse(in_head_);
  broken_ = true;
  return -1;
}

ssize_t BoundedStream::write(const char* bytes, std::size_t size) {
  for (std::string_view rest(bytes, size); !rest.empty();) {
    const ssize_t written = patiently(limits_.write_patience, POLLOUT, [&] {
      const auto some = static_cast<int>(std::min<std::size_t>(rest.size(), INT_MAX));
      return tls_ != nullptr ? SSL_write(tls_, rest.data(), some)
                             : send(socket_, rest.data(), some, MSG_NOSIGNAL);
    });
    broken_ = written <= 0;
    if (broken_) return -1;
    rest.remove_prefix(written);
  }
  return static_cast<ssize_t>(size);
}

void BoundedStream::get_remote_ip_and_port(std::string& ip, int& port) const {
  copy_address(peer_address_of(socket_), ip, port);
}

void BoundedStream::get_local_ip_and_port(std::string& ip, int& port) const {
  copy_address(local_address_of(socket_), ip, port);
}

}  // namespace dwell
