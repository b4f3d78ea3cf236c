#include "http/sockets.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <netdb.h>
#include <poll.h>
#include <strings.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "base/text.h"

namespace dwell {
namespace {

template <class Ask>
std::optional<HostAndPort> address_of(int fd, Ask ask) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  if (ask(fd, address, &size) != 0) return std::nullopt;
  if (storage.ss_family != AF_INET && storage.ss_family != AF_INET6) return std::nullopt;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return std::nullopt;
  }
  return HostAndPort{host.data(), parse_integer<int>(port.data()).value_or(0)};
}

}  // namespace

std::vector<AcceptedSocket> sockets_accepted_on(int port) {
  std::vector<AcceptedSocket> sockets;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  if (!folder) return sockets;
  while (const dirent* entry = readdir(folder.get())) {
    const int fd = parse_integer<int>(entry->d_name).value_or(-1);
    const auto local = local_address_of(fd);
    if (!local || local->port != port) continue;
    if (const auto peer = peer_address_of(fd)) sockets.push_back({fd, *peer});
  }
  return sockets;
}

bool peer_has_hung_up(int fd) {
  pollfd watched{.fd = fd, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

std::optional<HostAndPort> local_address_of(int fd) { return address_of(fd, getsockname); }
std::optional<HostAndPort> peer_address_of(int fd) { return address_of(fd, getpeername); }

bool is_loopback_address(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) {
    return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

bool names_loopback(const std::string& host) {
  return strcasecmp(host.c_str(), "localhost") == 0 || is_loopback_address(host);
}

}  // namespace dwell
