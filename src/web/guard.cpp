#include "web/guard.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <strings.h>
#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"
#include "http/sockets.h"

namespace dwell {
namespace {

std::string random_token() {
  std::array<std::byte, 16> bytes{};
  if (getrandom(bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    throw Error("cannot make a token: " + errno_text(errno));
  }
  return to_hex(bytes);
}

// The port is not compared: at the near end of a tunnel it is another.
std::string host_without_port(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && parse_integer<std::uint16_t>(host.substr(colon + 1))) {
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return std::string(host);
}

bool is_numeric(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

}  // namespace

bool matches_secret(std::string_view guess, std::string_view secret) {
  return guess.size() == secret.size() &&
         CRYPTO_memcmp(guess.data(), secret.data(), secret.size()) == 0;
}

AccessGuard::AccessGuard() : token_(random_token()), launch_token_(random_token()) {}

void check_sender(const HttpRequest& request, const std::string& listen_host) {
  // A stranger's page can make its own name resolve to this machine, but it cannot change the name.
  const std::string_view authority = request.header("host");
  const std::string host = host_without_port(authority);
  const bool on_every_address = listen_host == "0.0.0.0" || listen_host == "::";
  const bool is_ours = names_loopback(host) || strcasecmp(host.c_str(), listen_host.c_str()) == 0 ||
                       (on_every_address && is_numeric(host));
  // Those comparisons end at a NUL.
  if (!is_ours || host.find('\0') != std::string::npos) {
    throw HttpError(403, fmt::format("this server does not answer for the host '{}'", authority),
                    "use localhost, or the host that was given to --listen");
  }
  // A link from elsewhere may open the page, but no other page may load or send anything.
  const std::string_view site = request.header("sec-fetch-site");
  const bool embedded = (site == "cross-site" || site == "same-site") &&
                        request.header("sec-fetch-dest") != "document";
  const std::string_view origin = request.header("origin");
  if (embedded ||
      (request.headers.contains("origin") && origin != fmt::format("http://{}", authority) &&
       origin != fmt::format("https://{}", authority))) {
    throw HttpError(403, "this server does not answer other sites' pages",
                    "open the URL that dwell printed");
  }
}

bool AccessGuard::leads_to_root(std::string_view path) const {
  return matches_secret(path, "/" + token_) ||
         (matches_secret(path, launch_path()) && !launched_.exchange(true));
}

std::string_view AccessGuard::within_root(std::string_view path) const {
  const std::string prefix = root();
  if (!matches_secret(path.substr(0, prefix.size()), prefix)) {
    throw HttpError(403, "the URL lacks this server's token",
                    "open the URL that dwell ui printed; it has a new one at each start");
  }
  return path.substr(prefix.size());
}

HttpHeaders protective_headers() {
  return {
      // The editor writes style sheets of its own. With no source but this server, a style can
      // neither run nor send anything.
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
       "img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
       "frame-ancestors 'none'"},
      // With no-referrer, some browsers would send "Origin: null" in the page's own POSTs.
      {"Referrer-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Cache-Control", "no-store"},
  };
}

}  // namespace dwell
