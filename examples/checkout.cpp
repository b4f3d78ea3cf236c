// A checkout service that is slow while its CPUs are idle. Eight workers price orders, and they
// share a cache in front of pricing_server. `checkout --fixed` shows it with the problem mended.
#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

using namespace std::chrono_literals;
using Item = std::uint32_t;
using Cents = std::uint32_t;

int connect_to_pricing_server() {
  const sockaddr_un address{AF_UNIX, "pricing.socket"};
  const int server = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    std::perror("checkout: start pricing_server in this folder first");
    std::exit(1);
  }
  return server;
}

[[gnu::noinline]] Cents fetch_price(int server, Item item) {
  Cents price = 0;
  send(server, &item, sizeof item, MSG_NOSIGNAL);
  if (recv(server, &price, sizeof price, MSG_WAITALL) <= 0) std::abort();
  return price;
}

bool fixed = false;
std::mutex price_cache_mutex;
std::unordered_map<Item, Cents> price_cache;

[[gnu::noinline]] Cents look_up_price(int server, Item item) {
  std::unique_lock lock(price_cache_mutex);
  if (const auto found = price_cache.find(item); found != price_cache.end()) return found->second;

  // The problem: the lock is held across the call, so one miss holds up every worker's hits.
  if (fixed) lock.unlock();
  const Cents price = fetch_price(server, item);
  if (fixed) lock.lock();
  return price_cache[item] = price;
}

// The only real work, and all that a CPU profiler would show.
[[gnu::noinline]] std::uint64_t sign_receipt(Cents total) {
  std::uint64_t signature = total;
  for (int round = 0; round < 50'000; ++round)
    signature = (signature ^ signature >> 29) * 0x9e3779b1;
  return signature;
}

std::atomic<std::uint64_t> ledger;

// Three popular items, and one from the long tail in every other order.
[[gnu::noinline]] void handle_order(int server, unsigned order) {
  Cents total = 0;
  for (Item line = 0; line < 3; ++line) total += look_up_price(server, (order + line) % 20);
  if (order % 2 == 0) total += look_up_price(server, 1000 + order);
  ledger += sign_receipt(total);
}

int main(int count, char** words) {
  fixed = count > 1 && std::string_view(words[1]) == "--fixed";
  constexpr unsigned kOrders = 800;
  std::vector<int> servers(8);
  for (int& server : servers) server = connect_to_pricing_server();

  const auto start = std::chrono::steady_clock::now();
  std::atomic<unsigned> next_order = 0;
  std::vector<std::thread> workers;
  workers.reserve(servers.size());
  for (const int server : servers) {
    workers.emplace_back([&next_order, server] {
      pthread_setname_np(pthread_self(), "worker");
      for (unsigned order = 0; (order = next_order++) < kOrders;) handle_order(server, order);
    });
  }
  for (std::thread& worker : workers) worker.join();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%u orders in %.2f s\n", kOrders, elapsed.count());
}
