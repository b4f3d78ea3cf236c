#include "http/connection.h"

#include <fmt/core.h>

#include <utility>

namespace dwell {
namespace {

constexpr BoundedStream::Limits kRequestLimits{
    .head_bytes = 64 << 10, .read_patience = 5 * kSecond, .write_patience = 60 * kSecond};

}  // namespace

std::unique_ptr<HttpConnection> HttpConnection::over(Fd socket, SSL_CTX* tls,
                                                     const HttpHeaders& headers) {
  Session session(tls != nullptr ? SSL_new(tls) : nullptr, SSL_free);
  if (tls != nullptr) {
    if (!session || SSL_set_fd(session.get(), socket.get()) == 0) return nullptr;
    SSL_set_accept_state(session.get());  // It shakes hands within the first read.
  }
  return std::unique_ptr<HttpConnection>(
      new HttpConnection(std::move(socket), std::move(session), headers));
}

HttpConnection::HttpConnection(Fd socket, Session session, const HttpHeaders& headers)
    : BoundedStream(socket.get(), session.get(), kRequestLimits),
      owned_socket_(std::move(socket)),
      session_(std::move(session)),
      headers_(headers) {}

HttpConnection::~HttpConnection() {
  if (session_) SSL_shutdown(session_.get());
  shutdown(owned_socket_.get(), SHUT_RDWR);
}

// The library would take it for a request that was cut short.
void HttpConnection::refuse(bool in_head) {
  const HttpResponse error =
      error_response(431,
                     fmt::format("{} longer than {} KiB",
                                 in_head ? "the request's head is" : "a line between chunks is",
                                 kRequestLimits.head_bytes >> 10),
                     "send fewer headers or cookies, and parameters as the body of a POST");
  std::string text = "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\n";
  for (const auto& [name, value] : headers_) text += fmt::format("{}: {}\r\n", name, value);
  text += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}", error.content_type,
                      error.body.size(), error.body);
  write(text.data(), text.size());
  // Closing with bytes unread resets the connection, and the client may then miss the reply.
  shutdown(owned_socket_.get(), SHUT_WR);
  discard_input(1 << 20);
}

}  // namespace dwell
