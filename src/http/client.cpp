#include "http/client.h"

#include <fmt/core.h>
#include <httplib.h>

#include <csignal>
#include <list>
#include <mutex>
#include <utility>

#include "base/fd.h"
#include "base/text.h"
#include "http/stream.h"

namespace dwell {
namespace {

constexpr std::chrono::seconds kConnectPatience{10};

// A server that hangs up must not end the program, though a closed standard output still does.
class PipeSignalBlocked {
 public:
  PipeSignalBlocked() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  PipeSignalBlocked(const PipeSignalBlocked&) = delete;
  PipeSignalBlocked& operator=(const PipeSignalBlocked&) = delete;
  ~PipeSignalBlocked() {
    const timespec at_once{};
    sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{}, before_{};
};

// The library matches the status line with std::regex, which takes stack for each byte.
constexpr std::size_t kLongestResponseHead = 16 << 10;

class ResponseStream final : public BoundedStream {
 public:
  using BoundedStream::BoundedStream;
  bool overflowed = false;

 private:
  void refuse(bool /*in_head*/) override { overflowed = true; }
};

// For one request at a time.
class Requester {
 public:
  virtual ~Requester() = default;
  virtual httplib::ClientImpl& library() = 0;
  // Whether the last response was given up for the length of its head, or of a line.
  bool overflowed = false;
  ResponseStream* stream = nullptr;  // While a request is under way.
};

// One of the library's two clients, on our own stream.
template <class Base>
class BoundedClient final : public Base, public Requester {
 public:
  BoundedClient(const HostAndPort& address, Nanos patience)
      : Base(address.host, address.port), patience_(patience) {}
  httplib::ClientImpl& library() override { return *this; }

 private:
  bool process_socket(const typename Base::Socket& socket,
                      std::function<bool(httplib::Stream&)> exchange) override {
    ResponseStream own(socket.sock, socket.ssl, {kLongestResponseHead, patience_, patience_});
    stream = &own;
    const bool answered = exchange(own);
    stream = nullptr;
    overflowed = own.overflowed;
    return answered;
  }

  Nanos patience_;
};

[[noreturn]] void fail(const Url& url, httplib::Error error) {
  const auto no_answer = [&](std::string_view how, const char* remedy) {
    return NoAnswer(fmt::format("{} {}", url.text(), how), remedy);
  };
  switch (error) {
    case httplib::Error::SSLServerVerification:
      throw no_answer("has a certificate that is not trusted, or is for another name",
                      "--ca-file, with the certificate of its authority");
    case httplib::Error::SSLConnection:
      throw no_answer("does not speak TLS", "http:// in place of https://");
    case httplib::Error::SSLLoadingCerts:
      throw no_answer("cannot be checked, for lack of certificates",
                      "--ca-file, with a file in PEM");
    case httplib::Error::Read:
    case httplib::Error::Write:
      throw no_answer(
          "hung up or fell silent",
          url.secure ? "check that it runs" : "check that it runs, and if it needs https://");
    default: throw no_answer("cannot be reached", "check the address, and that the server runs");
  }
}

}  // namespace

Url Url::parse(std::string_view text, std::string_view option) {
  Url url;
  text = trim(text);
  url.secure = text.starts_with("https://");
  if (url.secure || text.starts_with("http://")) text.remove_prefix(text.find('/') + 2);
  const std::string_view authority = text.substr(0, text.find('/'));
  url.path = text.substr(authority.size());
  url.path.erase(url.path.find_last_not_of('/') + 1);
  std::string_view place = authority;
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(authority.find(':'), at);
    url.user = percent_decoded(authority.substr(0, colon));
    if (colon < at) url.password = percent_decoded(authority.substr(colon + 1, at - colon - 1));
    place.remove_prefix(at + 1);
  }
  const bool has_port = place.find(':') != std::string_view::npos && !place.ends_with(']');
  const std::optional<HostAndPort> address = parse_host_and_port(
      has_port ? std::string(place) : fmt::format("{}:{}", place, url.secure ? 443 : 80));
  if (!address || address->host.empty() || text.find_first_of("?# ") != std::string_view::npos) {
    throw UsageError(fmt::format("{}: that is not a server's URL", option),
                     "http://HOST:PORT or https://HOST:PORT");
  }
  url.address = *address;
  return url;
}

std::string Url::text() const {
  return fmt::format("{}://{}{}", secure ? "https" : "http", address.text(), path);
}

struct HttpClient::Impl {
  using Clients = std::list<std::unique_ptr<Requester>>;

  std::unique_ptr<Requester> make() const {
    const Url& url = options.url;
    std::unique_ptr<Requester> made;
    if (url.secure) {
      made = std::make_unique<BoundedClient<httplib::SSLClient>>(url.address, options.patience);
    } else {
      made = std::make_unique<BoundedClient<httplib::ClientImpl>>(url.address, options.patience);
    }
    httplib::ClientImpl& client = made->library();
    if (!options.authorities.empty()) client.set_ca_cert_path(options.authorities);
    if (!options.token.empty()) client.set_bearer_token_auth(options.token);
    if (!url.user.empty()) client.set_basic_auth(url.user, url.password);
    client.set_url_encode(false);
    client.set_decompress(false);  // It asks for none, and a few bytes could unpack to gigabytes.
    client.set_tcp_nodelay(true);
    client.set_connection_timeout(kConnectPatience);
    return made;
  }

  Clients::iterator borrow() {
    const std::lock_guard lock(mutex);
    if (idle.empty()) idle.push_back(make());
    busy.splice(busy.begin(), idle, idle.begin());
    return busy.begin();
  }

  Options options;
  std::mutex mutex;
  // The library's serve one request at a time. They are kept for their certificates, which take
  // long to load.
  Clients idle, busy;
};

HttpClient::HttpClient(Options options) : impl_(new Impl{std::move(options)}) {
  const std::string& authorities = impl_->options.authorities;
  if (!authorities.empty() && !open_for_reading(authorities)) {
    throw Error(fmt::format("cannot read {}: {}", authorities, errno_text(errno)));
  }
}

HttpClient::~HttpClient() = default;

const Url& HttpClient::url() const { return impl_->options.url; }

HttpResponse HttpClient::post(const std::string& target, std::string_view body,
                              const HttpHeaders& headers) const {
  const PipeSignalBlocked blocked;
  const auto client = impl_->borrow();
  Requester& requester = **client;
  httplib::Request request;
  request.method = "POST";
  request.path = url().path + target;
  request.headers = {headers.begin(), headers.end()};
  request.set_header("Content-Type", "application/octet-stream");
  request.body = body;
  request.response_handler = [&](const httplib::Response& /*head*/) {
    requester.stream->end_head();
    return true;
  };
  httplib::Response reply;
  httplib::Error error = httplib::Error::Success;
  const bool answered = requester.library().send(request, reply, error);
  const bool overflowed = std::exchange(requester.overflowed, false);
  {
    const std::lock_guard lock(impl_->mutex);
    impl_->idle.splice(impl_->idle.begin(), impl_->busy, client);
  }
  if (overflowed) {
    throw NoAnswer(fmt::format("{} answers with over {} KiB of headers", url().text(),
                               kLongestResponseHead >> 10),
                   "check the address, and any proxy on the way");
  }
  if (!answered) fail(url(), error);
  HttpResponse response{reply.status, reply.get_header_value("Content-Type"),
                        std::move(reply.body)};
  if (reply.has_header("Retry-After")) {
    response.headers.emplace_back("Retry-After", reply.get_header_value("Retry-After"));
  }
  return response;
}

void HttpClient::interrupt() const {
  const std::lock_guard lock(impl_->mutex);
  for (const auto& client : impl_->busy) client->library().stop();
}

}  // namespace dwell
