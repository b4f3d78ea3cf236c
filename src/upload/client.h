// A client of `dwell server`. Any thread may use it.
#pragma once

#include <optional>
#include <string>

#include "http/client.h"

namespace dwell::upload {

// The server answered, and said no.
class Declined : public HttpError {
 public:
  Declined(const HttpError& error, bool final, Nanos retry_after)
      : HttpError(error), final_(final), retry_after_(retry_after) {}
  bool is_final() const { return final_; }  // Then sending the same again cannot help.
  Nanos retry_after() const { return retry_after_; }

 private:
  bool final_;
  Nanos retry_after_;
};

// Its calls throw NoAnswer or Declined.
class FleetClient {
 public:
  explicit FleetClient(HttpClient::Options options) : http_(std::move(options)) {}

  const Url& url() const { return http_.url(); }
  void interrupt() const { http_.interrupt(); }

  // Returns once the server has it for good: true if it had not before. For `clock`, see
  // kClockHeader.
  bool send(std::string_view body, std::optional<Nanos> clock) const;
  // The body of a route's answer.
  std::string ask(const std::string& route, const FormFields& parameters) const;

 private:
  [[noreturn]] void decline(const HttpResponse& response) const;

  HttpClient http_;
};

}  // namespace dwell::upload
