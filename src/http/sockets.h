// What the HTTP library keeps to itself: the sockets behind its requests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/http.h"

namespace dwell {

struct AcceptedSocket {
  int fd = -1;
  HostAndPort peer;
};

// This process's connections whose own end has that port, less those that were reset.
std::vector<AcceptedSocket> sockets_accepted_on(int port);

bool peer_has_hung_up(int fd);

// The numeric addresses of a socket's own end and of the other.
std::optional<HostAndPort> local_address_of(int fd);
std::optional<HostAndPort> peer_address_of(int fd);

// Of a numeric address.
bool is_loopback_address(const std::string& host);
// The same, or the name localhost.
bool names_loopback(const std::string& host);

}  // namespace dwell
