// A server's connection, plain or in TLS. The library's own would keep a request's head, or any one
// line of it, in memory whatever its size.
#pragma once

#include <httplib.h>

#include <array>
#include <memory>
#include <string>

#include "base/fd.h"
#include "http/http.h"

namespace dwell {

class HttpConnection final : public httplib::Stream {
 public:
  // Of the request line and the headers together, and of a line between the chunks of a body.
  static constexpr std::size_t kMostHeadBytes = 64 << 10;

  // `tls` may be null. `headers` are those of every response, and must outlive it.
  HttpConnection(Fd socket, SSL_CTX* tls, const HttpHeaders& headers);
  ~HttpConnection() override;

  // Waits for the first byte of the next request. False if none will come.
  bool await_request();
  void end_head() { in_head_ = false; }

  bool is_readable() const override { return !broken_; }
  bool is_writable() const override { return !broken_; }
  ssize_t read(char* out, std::size_t size) override;
  ssize_t write(const char* bytes, std::size_t size) override;
  void get_remote_ip_and_port(std::string& ip, int& port) const override;
  void get_local_ip_and_port(std::string& ip, int& port) const override;
  socket_t socket() const override { return socket_.get(); }

 private:
  // Tries again for as long as the socket becomes ready within `patience`. As read() and write().
  template <class Transfer>
  ssize_t patiently(Nanos patience, Transfer transfer);
  ssize_t fill();
  void refuse();

  Fd socket_;
  std::unique_ptr<BIO, void (*)(BIO*)> channel_;
  const HttpHeaders& headers_;
  std::array<char, 16 << 10> buffer_{};
  std::string_view ahead_;
  std::size_t held_bytes_ = 0;  // By the library, of the head or the line that it is reading.
  bool in_head_ = true;
  bool broken_ = false;
};

}  // namespace dwell
