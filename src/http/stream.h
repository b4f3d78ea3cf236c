// What the library reads and writes a connection through, plain or in TLS. Its own streams would
// keep a message's head, or any one line of it, in memory whatever its size.
#pragma once

#include <httplib.h>

#include <array>
#include <string>
#include <string_view>

#include "base/time.h"

namespace dwell {

class BoundedStream : public httplib::Stream {
 public:
  struct Limits {
    // Of the first line and the headers together, and of a line between the chunks of a body.
    std::size_t head_bytes = 0;
    Nanos read_patience = 0;
    Nanos write_patience = 0;
  };

  // It borrows both, and makes the socket non-blocking. `tls` may be null.
  BoundedStream(int socket, SSL* tls, const Limits& limits);

  void end_head() { in_head_ = false; }

  bool is_readable() const override { return !broken_; }
  bool is_writable() const override { return !broken_; }
  ssize_t read(char* out, std::size_t size) override;
  ssize_t write(const char* bytes, std::size_t size) override;
  void get_remote_ip_and_port(std::string& ip, int& port) const override;
  void get_local_ip_and_port(std::string& ip, int& port) const override;
  socket_t socket() const override { return socket_; }

 protected:
  // A head or a line has passed its limit. Once this returns, nothing is read or written.
  virtual void refuse(bool in_head) = 0;

  // Waits for the first byte of the next head. False if none will come.
  bool await_head();
  void discard_input(ssize_t most);

 private:
  // Tries again for as long as the socket becomes ready within `patience`. As read() and write().
  template <class Transfer>
  ssize_t patiently(Nanos patience, short direction, Transfer transfer);
  ssize_t fill();

  int socket_;
  SSL* tls_;
  Limits limits_;
  std::array<char, 16 << 10> buffer_{};
  std::string_view ahead_;
  std::size_t held_bytes_ = 0;  // By the library, of the head or the line that it is reading.
  bool in_head_ = true;
  bool broken_ = false;
};

}  // namespace dwell
