// What the HTTP client takes from a server that is not the one it was meant for.
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "base/fd.h"
#include "http/client.h"
#include "http/sockets.h"

namespace dwell::test {
namespace {

// The body of the answer from a server that sends these bytes, or else the client's complaint.
std::string outcome_of_reply(const std::string& bytes) {
  const Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get(), 1) != 0) {
    throw Error("cannot listen on loopback");
  }
  const std::jthread server([&] {
    const Fd peer(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    send(peer.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    shutdown(peer.get(), SHUT_WR);
    read_all(peer.get());
  });
  try {
    const Url url{.address = local_address_of(listener.get()).value_or(HostAndPort{})};
    return HttpClient({.url = url}).post("/", "question").body;
  } catch (const NoAnswer& error) {
    return error.what();
  }
}

TEST(HttpResponses, HaveABoundedHeadAndBodiesOfAnyLength) {
  const std::string ok = "HTTP/1.1 200 OK\r\n", large(100'000, 'x');
  std::string many;
  while (many.size() < 15'000) many += "Set-Cookie: a=b\r\n";
  EXPECT_EQ(outcome_of_reply(ok + many + "Content-Length: 100000\r\n\r\n" + large), large);
  EXPECT_EQ(outcome_of_reply(ok + "\r\n" + large), large);
  EXPECT_EQ(outcome_of_reply("HTTP/1.1 200 " + std::string(16'000, 'x') + "\r\n\r\nbody"), "body");
  const std::string chunked = ok + "Transfer-Encoding: chunked\r\n\r\n";
  EXPECT_EQ(outcome_of_reply(chunked + "186a0\r\n" + large + "\r\n0\r\n\r\n"), large);

  const std::array overlong{ok + many + many + "\r\n", ok + "Name: " + large + "\r\n\r\n",
                            "HTTP/1.1 200 " + large + "\r\n\r\n", chunked + large};
  for (const std::string& reply : overlong) {
    EXPECT_THAT(outcome_of_reply(reply), testing::HasSubstr("over 16 KiB of headers"));
  }
}

}  // namespace
}  // namespace dwell::test
