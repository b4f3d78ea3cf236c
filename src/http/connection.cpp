#include "http/connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "http/sockets.h"

namespace dwell {
namespace {

constexpr Nanos kReadPatience = 5 * kSecond;
constexpr Nanos kWritePatience = 60 * kSecond;

// TLS shakes hands within the first read. Null for want of memory.
BIO* channel_over(int fd, SSL_CTX* tls) {
  BIO* plain = BIO_new_socket(fd, BIO_NOCLOSE);
  if (plain == nullptr || tls == nullptr) return plain;
  if (BIO* secure = BIO_new_ssl(tls, 0)) return BIO_push(secure, plain);
  BIO_free(plain);
  return nullptr;
}

void copy_address(const std::optional<HostAndPort>& address, std::string& ip, int& port) {
  if (!address) return;
  ip = address->host;
  port = address->port;
}

}  // namespace

HttpConnection::HttpConnection(Fd socket, SSL_CTX* tls, const HttpHeaders& headers)
    : socket_(std::move(socket)),
      channel_(channel_over(socket_.get(), tls), BIO_free_all),
      headers_(headers),
      broken_(!channel_ || BIO_socket_nbio(socket_.get(), 1) == 0) {}

HttpConnection::~HttpConnection() {
  channel_.reset();  // TLS says goodbye.
  shutdown(socket_.get(), SHUT_RDWR);
}

template <class Transfer>
ssize_t HttpConnection::patiently(Nanos patience, Transfer transfer) {
  while (!broken_) {
    ERR_clear_error();  // This thread's last connection may have left one.
    const int size = transfer(channel_.get());
    if (size > 0 || !BIO_should_retry(channel_.get())) return std::max(size, -1);
    // TLS may have to write in order to read, and the reverse.
    pollfd ready{.fd = socket_.get(), .events = POLLIN};
    if (BIO_should_write(channel_.get())) ready.events = POLLOUT;
    if (poll(&ready, 1, static_cast<int>(patience / kMillisecond)) == 0) break;
  }
  return -1;
}

ssize_t HttpConnection::fill() {
  if (!ahead_.empty()) return std::ssize(ahead_);
  const ssize_t size = patiently(kReadPatience, [&](BIO* channel) {
    return BIO_read(channel, buffer_.data(), static_cast<int>(buffer_.size()));
  });
  if (size > 0) ahead_ = {buffer_.data(), static_cast<std::size_t>(size)};
  return size;
}

bool HttpConnection::await_request() {
  in_head_ = true;
  held_bytes_ = 0;
  return !broken_ && fill() > 0;
}

ssize_t HttpConnection::read(char* out, std::size_t size) {
  if (broken_) return -1;
  if (const ssize_t filled = fill(); filled <= 0) return filled;
  // The library reads lines a byte at a time, and the rest in blocks.
  const bool within_line = size == 1 && ahead_[0] != '\n';
  size = ahead_.copy(out, size);
  ahead_.remove_prefix(size);
  held_bytes_ = in_head_ || within_line ? held_bytes_ + size : 0;
  if (held_bytes_ <= kMostHeadBytes) return static_cast<ssize_t>(size);
  refuse();
  return -1;
}

ssize_t HttpConnection::write(const char* bytes, std::size_t size) {
  for (std::string_view rest(bytes, size); !rest.empty();) {
    const ssize_t written = patiently(kWritePatience, [&](BIO* channel) {
      return BIO_write(channel, rest.data(),
                       static_cast<int>(std::min<std::size_t>(rest.size(), INT_MAX)));
    });
    broken_ = written <= 0;
    if (broken_) return -1;
    rest.remove_prefix(written);
  }
  return static_cast<ssize_t>(size);
}

// The library would take it for a request that was cut short.
void HttpConnection::refuse() {
  const HttpResponse error =
      error_response(431,
                     fmt::format("{} longer than {} KiB",
                                 in_head_ ? "the request's head is" : "a line between chunks is",
                                 kMostHeadBytes >> 10),
                     "send fewer headers or cookies, and parameters as the body of a POST");
  std::string text = "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\n";
  for (const auto& [name, value] : headers_) text += fmt::format("{}: {}\r\n", name, value);
  text += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}", error.content_type,
                      error.body.size(), error.body);
  write(text.data(), text.size());
  // Closing with bytes unread resets the connection, and the client may then miss the reply.
  constexpr ssize_t kMostDiscarded = 1 << 20;
  shutdown(socket_.get(), SHUT_WR);
  for (ssize_t discarded = 0; discarded < kMostDiscarded && fill() > 0;) {
    discarded += std::ssize(std::exchange(ahead_, {}));
  }
  broken_ = true;
}

void HttpConnection::get_remote_ip_and_port(std::string& ip, int& port) const {
  copy_address(peer_address_of(socket_.get()), ip, port);
}

void HttpConnection::get_local_ip_and_port(std::string& ip, int& port) const {
  copy_address(local_address_of(socket_.get()), ip, port);
}

}  // namespace dwell
