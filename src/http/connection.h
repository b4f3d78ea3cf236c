// A server's side of one connection.
#pragma once

#include <memory>

#include "base/fd.h"
#include "http/http.h"
#include "http/stream.h"

namespace dwell {

class HttpConnection final : public BoundedStream {
 public:
  // `tls` may be null. `headers` are those of every response, and must outlive it. Null for want of
  // memory.
  static std::unique_ptr<HttpConnection> over(Fd socket, SSL_CTX* tls, const HttpHeaders& headers);
  ~HttpConnection() override;

  using BoundedStream::await_head;

 private:
  using Session = std::unique_ptr<SSL, void (*)(SSL*)>;

  HttpConnection(Fd socket, Session session, const HttpHeaders& headers);
  void refuse(bool in_head) override;

  Fd owned_socket_;
  Session session_;
  const HttpHeaders& headers_;
};

}  // namespace dwell
