#include "http/server.h"

#include <fmt/core.h>
#include <httplib.h>

#include "base/fd.h"
#include "base/text.h"
#include "http/connection.h"
#include "http/sockets.h"

namespace dwell {
namespace {

HttpRequest translated(const httplib::Request& given) {
  HttpRequest request{.method = given.method, .path = given.path, .received = realtime_now()};
  if (const std::size_t mark = given.target.find('?'); mark != std::string::npos) {
    request.query = given.target.substr(mark + 1);
  }
  for (const auto& [name, value] : given.headers) {
    std::string lower = name;
    for (char& letter : lower) letter = static_cast<char>(std::tolower(letter & 0xff));
    std::string& joined = request.headers[lower];
    joined += (joined.empty() ? "" : ", ") + value;
  }
  return request;
}

// The library would compress with Brotli at its slowest setting, which takes seconds a megabyte,
// and would take apart multipart bodies and ranges, which nobody here sends.
void switch_off_extras(const httplib::Request& given) {
  auto& request = const_cast<httplib::Request&>(given);  // The library's own is not const.
  request.headers.erase("Accept-Encoding");
  request.headers.erase("Content-Type");
  request.ranges.clear();
}

HttpResponse answer_or_error(const std::function<HttpResponse()>& answer) {
  try {
    return answer();
  } catch (const HttpError& error) {
    return error_response(error.status(), error.what(), error.remedy());
  } catch (const UsageError& error) {
    return error_response(400, error.what(), error.remedy());
  } catch (const Error& error) {
    return error_response(422, error.what(), error.remedy());
  } catch (const std::bad_alloc&) {
    return error_response(503, "out of memory", "select less time or fewer threads");
  } catch (const std::exception& error) {
    return error_response(500, error.what(), "");
  }
}

// For what the library refuses by itself.
void explain_refusal(const httplib::Request& /*request*/, httplib::Response& response) {
  if (!response.body.empty()) return;
  const HttpResponse error =
      response.status == 414
          ? error_response(414, "the URL is too long", "send the parameters as the body of a POST")
          : error_response(response.status, "the request is not understood", "use GET or POST");
  response.set_content(error.body, error.content_type);
}

// One of the library's two servers, on our own connections.
template <class Base>
class BoundedServer final : public Base {
 public:
  template <class... Arguments>
  explicit BoundedServer(HttpHeaders headers, Arguments... arguments)
      : Base(arguments...), headers_(std::move(headers)) {}

 private:
  bool process_and_close_socket(socket_t socket) override {
    SSL_CTX* tls = nullptr;
    if constexpr (std::is_same_v<Base, httplib::SSLServer>) tls = this->ssl_context();
    const auto connection = HttpConnection::over(Fd(socket), tls, headers_);
    if (!connection) return false;
    bool closed = false;
    for (std::size_t left = this->keep_alive_max_count_; left > 0 && !closed; --left) {
      if (this->svr_sock_ == INVALID_SOCKET || !connection->await_head()) break;
      const auto after_head = [&](httplib::Request& /*request*/) { connection->end_head(); };
      if (!this->process_request(*connection, left == 1, closed, after_head)) return false;
    }
    return true;
  }

  HttpHeaders headers_;
};

std::unique_ptr<httplib::Server> make_server(const HttpServer::Options& options) {
  if (options.certificate.empty()) {
    return std::make_unique<BoundedServer<httplib::Server>>(options.headers);
  }
  for (const std::string& path : {options.certificate, options.private_key}) {
    if (open_for_reading(path)) continue;
    throw Error(fmt::format("cannot read {}: {}", path, errno_text(errno)));
  }
  // With a password, even an empty one, OpenSSL does not ask for one at the terminal.
  auto server = std::make_unique<BoundedServer<httplib::SSLServer>>(
      options.headers, options.certificate.c_str(), options.private_key.c_str(), nullptr, nullptr,
      "");
  if (server->is_valid()) return server;
  throw Error(fmt::format("{} and {} are not a certificate and its key", options.certificate,
                          options.private_key),
              "files in PEM, with a key that has no password");
}

// Counts a body's bytes among those of all, for as long as it is held.
class HeldBytes {
 public:
  explicit HeldBytes(std::atomic<std::size_t>& all) : all_(all) {}
  HeldBytes(const HeldBytes&) = delete;
  HeldBytes& operator=(const HeldBytes&) = delete;
  ~HeldBytes() { all_ -= own_; }

  // Returns those of all.
  std::size_t add(std::size_t size) {
    own_ += size;
    return all_ += size;
  }

 private:
  std::atomic<std::size_t>& all_;
  std::size_t own_ = 0;
};

}  // namespace

struct HttpServer::Impl {
  Impl(const Options& given, Handler answer)
      : options(given), handler(std::move(answer)), owned(make_server(given)) {}

  Options options;
  Handler handler;
  std::unique_ptr<httplib::Server> owned;
  httplib::Server& server = *owned;
  mutable std::atomic<std::size_t> held_bytes = 0;
  int listener = -1;
  bool on_loopback = false;
  std::atomic<bool> stopping = false;
  std::atomic<bool> stopped = false;
  std::thread acceptor;

  // The socket is looked for only once a request has lasted long enough for someone to ask.
  std::function<bool()> hang_up_check(const httplib::Request& given) const {
    return [this, &given, fd = -1]() mutable {
      if (stopping) return true;
      if (fd >= 0) return peer_has_hung_up(fd);
      for (const auto& [candidate, peer] : sockets_accepted_on(options.address.port)) {
        if (peer.port == given.remote_port && peer.host == given.remote_addr) fd = candidate;
      }
      return fd < 0 || peer_has_hung_up(fd);
    };
  }

  // The library's own limit misses chunked and compressed bodies. One that is refused is read all
  // the same, up to the limit: a client that is cut off while it sends never sees the reply.
  void read_body(const httplib::ContentReader& read, HttpRequest& request, HeldBytes& held,
                 std::exception_ptr& refusal) const {
    constexpr std::size_t kLargestAtOnce = 32;
    const std::string_view length = request.header("content-length");
    if (length.empty() && request.header("transfer-encoding").empty()) return;
    const auto is_too_long = [&](std::size_t size) { return size > options.most_body_bytes; };
    std::size_t size = 0;
    bool whole = false;
    if (const std::size_t declared = parse_integer<std::size_t>(length).value_or(0);
        !options.keep_alive && is_too_long(declared)) {
      size = declared;
    } else {
      whole = read([&](const char* bytes, std::size_t more) {
        if (is_too_long(size += more)) return options.keep_alive && !stopping;
        if (!refusal && held.add(more) > kLargestAtOnce * options.most_body_bytes) {
          refusal = std::make_exception_ptr(HttpError(503, "too many large requests at once"));
        }
        if (!refusal) request.body.append(bytes, more);
        return !stopping;
      });
    }
    if (refusal) return;
    if (is_too_long(size)) {
      throw HttpError(413, "the request is larger than " + format_bytes(options.most_body_bytes));
    }
    if (!whole) throw HttpError(400, "the request is cut short");
  }

  void serve(const httplib::Request& given, httplib::Response& response,
             const httplib::ContentReader* reader) const {
    HttpResponse answer = answer_or_error([&] {
      HttpRequest request = translated(given);
      switch_off_extras(given);
      std::exception_ptr refusal;
      try {
        if (options.admit) options.admit(request);
      } catch (const Error&) {
        refusal = std::current_exception();
      }
      HeldBytes held(held_bytes);
      if (reader != nullptr) read_body(*reader, request, held, refusal);
      if (refusal) std::rethrow_exception(refusal);
      request.client_gone = hang_up_check(given);
      return handler(request);
    });
    if (options.answered) options.answered(answer.status);
    response.status = answer.status;
    response.body = std::move(answer.body);
    if (!answer.content_type.empty()) response.set_header("Content-Type", answer.content_type);
    for (const auto& [name, value] : answer.headers) response.set_header(name, value);
  }

  void configure() {
    using httplib::Request, httplib::Response;
    using Routing = httplib::Server::HandlerResponse;
    server.new_task_queue = [this] { return new httplib::ThreadPool(options.connections); };
    server.set_default_headers({options.headers.begin(), options.headers.end()});
    server.set_tcp_nodelay(true);
    server.set_keep_alive_max_count(options.keep_alive ? 1'000'000 : 1);
    server.set_error_handler(httplib::Server::Handler(explain_refusal));
    // By default it sets SO_REUSEPORT, and would share a port that another server has.
    server.set_socket_options([this](int fd) {
      const int yes = 1;
      setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      listener = fd;
    });
    server.set_pre_routing_handler([this](const Request& request, Response& response) {
      if (request.method == "POST") return Routing::Unhandled;
      if (request.method == "GET" || request.method == "HEAD") {
        serve(request, response, nullptr);
      } else {
        response.status = 405;
      }
      return Routing::Handled;
    });
    server.Post(R"([\s\S]*)", [this](const Request& request, Response& response,
                                     const httplib::ContentReader& reader) {
      serve(request, response, &reader);
    });
  }

  void bind() {
    errno = 0;
    if (!server.bind_to_port(options.address.host, options.address.port)) {
      const int error = errno;
      throw Error(fmt::format("cannot listen on {}: {}", options.address.text(),
                              listener < 0 ? "there is no such host" : errno_text(error)),
                  "--listen 127.0.0.1:0, for any port that is free");
    }
    // The library's backlog of 5 would make a burst of requests wait a second.
    ::listen(listener, SOMAXCONN);
    const HostAndPort bound = local_address_of(listener).value_or(options.address);
    options.address.port = bound.port;
    on_loopback = is_loopback_address(bound.host);
  }
};

HttpServer::HttpServer(const Options& options, Handler handler)
    : impl_(std::make_unique<Impl>(options, std::move(handler))) {
  impl_->configure();
  impl_->bind();
  impl_->acceptor = std::thread([impl = impl_.get()] {
    impl->server.listen_after_bind();
    impl->stopped = true;
  });
  // A stop() before this would go unnoticed.
  while (!impl_->server.is_running() && !impl_->stopped) std::this_thread::yield();
}

HttpServer::~HttpServer() {
  impl_->stopping = true;
  impl_->server.stop();
  // An idle connection would keep its thread for five seconds more.
  for (const AcceptedSocket& accepted : sockets_accepted_on(impl_->options.address.port)) {
    shutdown(accepted.fd, SHUT_RDWR);
  }
  impl_->acceptor.join();
}

const HostAndPort& HttpServer::address() const { return impl_->options.address; }
bool HttpServer::on_loopback() const { return impl_->on_loopback; }

std::string HttpServer::origin() const {
  HostAndPort reached = address();
  if (reached.host == "0.0.0.0" || reached.host == "::") reached.host = "localhost";
  return (impl_->options.certificate.empty() ? "http://" : "https://") + reached.text();
}

}  // namespace dwell
