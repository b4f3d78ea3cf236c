#include "http/client.h"

#include <fmt/core.h>
#include <httplib.h>

#include <csignal>
#include <list>
#include <mutex>

#include "base/fd.h"
#include "base/text.h"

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
  using Clients = std::list<std::unique_ptr<httplib::ClientImpl>>;

  std::unique_ptr<httplib::ClientImpl> make() const {
    const auto& [host, port] = options.url.address;
    std::unique_ptr<httplib::ClientImpl> client =
        options.url.secure ? std::make_unique<httplib::SSLClient>(host, port)
                           : std::make_unique<httplib::ClientImpl>(host, port);
    if (!options.authorities.empty()) client->set_ca_cert_path(options.authorities);
    if (!options.token.empty()) client->set_bearer_token_auth(options.token);
    if (!options.url.user.empty()) client->set_basic_auth(options.url.user, options.url.password);
    client->set_url_encode(false);
    client->set_tcp_nodelay(true);
    client->set_connection_timeout(kConnectPatience);
    client->set_read_timeout(std::chrono::nanoseconds(options.patience));
    client->set_write_timeout(std::chrono::nanoseconds(options.patience));
    return client;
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
  httplib::Result result = (*client)->Post(url().path + target, {headers.begin(), headers.end()},
                                           body.data(), body.size(), "application/octet-stream");
  {
    const std::lock_guard lock(impl_->mutex);
    impl_->idle.splice(impl_->idle.begin(), impl_->busy, client);
  }
  if (!result) fail(url(), result.error());
  HttpResponse response{result->status, result->get_header_value("Content-Type"),
                        std::move(result->body)};
  if (result->has_header("Retry-After")) {
    response.headers.emplace_back("Retry-After", result->get_header_value("Retry-After"));
  }
  return response;
}

void HttpClient::interrupt() const {
  const std::lock_guard lock(impl_->mutex);
  for (const auto& client : impl_->busy) client->stop();
}

}  // namespace dwell
