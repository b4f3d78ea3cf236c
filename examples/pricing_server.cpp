// Stands in for a server on another machine: it answers checkout's questions after 4 ms, on the
// Unix socket pricing.socket in the current folder.
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <thread>

void serve(int client) {
  for (std::uint32_t item = 0; recv(client, &item, sizeof item, MSG_WAITALL) > 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
    const std::uint32_t cents = 99 + item % 5000;
    send(client, &cents, sizeof cents, MSG_NOSIGNAL);
  }
  close(client);
}

int main() {
  const sockaddr_un address{AF_UNIX, "pricing.socket"};
  unlink(address.sun_path);
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    std::perror(address.sun_path);
    return 1;
  }
  std::puts("listening");
  std::fflush(stdout);
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;) {
    std::thread(serve, client).detach();
  }
}
