// An HTTP/1.1 server that answers requests in parallel.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "http/http.h"

namespace dwell {

class HttpServer {
 public:
  struct Options {
    HostAndPort address;
    std::size_t most_body_bytes = 1 << 20;
    std::size_t connections = 32;  // Each has a thread while it is open. Others wait.
    // Otherwise a connection ends with its first request, and a body that is too long is not read.
    bool keep_alive = true;
    HttpHeaders headers;  // Of every response.
    // Files in PEM. With them it speaks TLS alone.
    std::string certificate;
    std::string private_key;
    // Sees a request before its body is kept, and may refuse it by throwing.
    std::function<void(const HttpRequest&)> admit;
    std::function<void(int status)> answered;
  };
  // Receives GET, HEAD and POST. What it throws becomes an error_response(): HttpError has its own
  // status, UsageError 400, and any other Error 422.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Serves from now on, on threads of its own. Throws Error if it cannot listen.
  HttpServer(const Options& options, Handler handler);
  // Hangs up on all clients, and waits for the handlers.
  ~HttpServer();

  const HostAndPort& address() const;  // With the port that it got.
  bool on_loopback() const;
  // "http://HOST:PORT", by which this machine reaches it.
  std::string origin() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
