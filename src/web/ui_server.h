// The server of `dwell ui`: the application and its API, behind the guard.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "store/recording.h"
#include "web/isolation.h"

namespace dwell {

class UiServer {
 public:
  // Serves until it is destroyed. Throws Error if it cannot listen.
  UiServer(const HostAndPort& address, Recording file, std::optional<Recording> baseline,
           QueryLimits limits);
  ~UiServer();

  std::string url() const;         // With the token.
  std::string launch_url() const;  // Leads there once.
  int port() const;
  bool on_loopback() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
