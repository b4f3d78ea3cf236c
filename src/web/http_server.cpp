#include "web/http_server.h"

#include <fmt/core.h>
#include <httplib.h>

#include "base/text.h"
#include "web/sockets.h"

namespace dwell {
namespace {

HttpRequest translated(const httplib::Request& given) {
  HttpRequest request{.method = given.method, .path = given.path};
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

}  // namespace

struct HttpServer::Impl {
  Options options;
  Handler handler;
  httplib::Server server;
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

  // The library's own limit misses chunked and compressed bodies.
  std::string read_body(const httplib::Request& given, const httplib::ContentReader& read) const {
    std::string body;
    if (!given.has_header("Content-Length") && !given.has_header("Transfer-Encoding")) return body;
    bool too_long = false;
    const bool whole = read([&](const char* bytes, std::size_t size) {
      too_long = too_long || body.size() + size > options.most_body_bytes;
      if (!too_long) body.append(bytes, size);
      return !stopping;
    });
    if (too_long) {
      throw HttpError(413, "the request is larger than " + format_bytes(options.most_body_bytes));
    }
    if (!whole) throw HttpError(400, "the request is cut short");
    return body;
  }

  void serve(const httplib::Request& given, httplib::Response& response,
             const httplib::ContentReader* reader) const {
    HttpResponse answer = answer_or_error([&] {
      HttpRequest request = translated(given);
      switch_off_extras(given);
      if (reader != nullptr) request.body = read_body(given, *reader);
      request.client_gone = hang_up_check(given);
      return handler(request);
    });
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
    server.set_tcp_nodelay(true).set_keep_alive_max_count(1'000'000).set_write_timeout(60);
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

HttpServer::HttpServer(const Options& options, Handler handler) : impl_(std::make_unique<Impl>()) {
  impl_->options = options;
  impl_->handler = std::move(handler);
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

}  // namespace dwell
