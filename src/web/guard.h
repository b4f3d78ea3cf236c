// Who may talk to `dwell ui`, and what its pages may do.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "http/http.h"

namespace dwell {

// The token is the first part of every path. So a link, a reload and a script all carry it, and no
// cookie is needed, which browsers would also send to every other port of the host.
class AccessGuard {
 public:
  AccessGuard();

  // "/TOKEN/"
  std::string root() const { return "/" + token_ + "/"; }

  // A path that leads to root() once. Every user can read a browser's command line, so the token
  // must not be on it.
  std::string launch_path() const { return "/" + launch_token_; }

  // Whether to redirect it to root().
  bool leads_to_root(std::string_view path) const;
  // What follows root(). Throws HttpError if the token is wrong.
  std::string_view within_root(std::string_view path) const;

 private:
  std::string token_;
  std::string launch_token_;
  mutable std::atomic<bool> launched_ = false;
};

// Throws HttpError unless the request's Host and Origin are this server's. `listen_host` is as the
// user gave it.
void check_sender(const HttpRequest& request, const std::string& listen_host);

// Its time does not tell how much of a guess was right.
bool matches_secret(std::string_view guess, std::string_view secret);

// For every response.
HttpHeaders protective_headers();

}  // namespace dwell
