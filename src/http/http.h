// Requests and responses, apart from the library that carries them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace dwell {

struct HttpRequest {
  std::string method;
  std::string path;   // Decoded.
  std::string query;  // As it was sent, without the "?".
  std::map<std::string, std::string>
      headers;  // Names are in lower case; repeats are joined by ", ".
  std::string body;
  Nanos received = 0;  // When its head had come, on the wall clock.
  // Whether the client has hung up, or the server is stopping. For one thread at a time.
  std::function<bool()> client_gone = [] { return false; };

  std::string_view header(const std::string& name) const;  // Empty if there is none.
};

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body;
  HttpHeaders headers;
};

inline constexpr const char* kJsonType = "application/json";

// A failure that has a status of its own.
class HttpError : public Error {
 public:
  HttpError(int status, const std::string& message, std::string remedy = {})
      : Error(message, std::move(remedy)), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// {"error": CAUSE, "remedy": TEXT}
HttpResponse error_response(int status, std::string_view cause, std::string_view remedy);

std::string percent_decoded(std::string_view text);

using FormFields = std::map<std::string, std::string, std::less<>>;

// Adds the fields of "a=1&b=x%20y". Throws UsageError for a name that is there already.
void add_form_fields(std::string_view encoded, FormFields& fields);

std::string form_encoded(const FormFields& fields);

struct HostAndPort {
  std::string host;  // An IPv6 address has no brackets.
  int port = 0;      // 0: any that is free.

  std::string text() const;  // As in a URL.
};

// The host may be empty.
std::optional<HostAndPort> parse_host_and_port(std::string_view text);

// Reads the value of --listen: "HOST:PORT", "[::1]:PORT", or ":PORT" or "PORT" for loopback.
// Throws UsageError.
HostAndPort parse_listen_address(std::string_view text);

}  // namespace dwell
