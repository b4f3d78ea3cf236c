// An HTTP/1.1 server that answers requests in parallel.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "web/http.h"

namespace dwell {

class HttpServer {
 public:
  struct Options {
    HostAndPort address;
    std::size_t most_body_bytes = 1 << 20;
    std::size_t connections = 32;  // Each has a thread while it is open. Others wait.
    std::vector<std::pair<std::string, std::string>> headers;  // Of every response.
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

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
