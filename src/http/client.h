// Requests to one server, over HTTP or HTTPS. Any thread may send them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "http/http.h"

namespace dwell {

struct Url {
  // Reads "http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]". Throws UsageError, which names `option`.
  static Url parse(std::string_view text, std::string_view option);
  std::string text() const;  // Without the password.

  bool secure = false;
  HostAndPort address;
  std::string user;
  std::string password;
  std::string path;  // Without a slash at its end.
};

// No answer came, so the request may or may not have been carried out.
class NoAnswer : public Error {
 public:
  using Error::Error;
};

class HttpClient {
 public:
  struct Options {
    Url url;
    std::string token;
    std::string authorities;  // A file of certificates to trust in place of the system's.
    Nanos patience = 120 * kSecond;
  };

  explicit HttpClient(Options options);
  ~HttpClient();

  const Url& url() const;
  // `target` follows the URL's path. The response has only its Retry-After header. Throws NoAnswer.
  HttpResponse post(const std::string& target, std::string_view body,
                    const HttpHeaders& headers = {}) const;
  // Ends the requests that are under way.
  void interrupt() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
