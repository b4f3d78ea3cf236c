// Usage: simulate_fleet URL HOSTS START COUNT LENGTH [STALL [SEED]]
//
// Sends what fleet.h describes to a server, through the agents' encoder and client: for each host,
// COUNT intervals of LENGTH, the first at START. STALL is when the stall is. All are in seconds.
// Prints "NAME VALUE" lines of what the answers must be. The token is DWELL_TOKEN.
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/semaphore.h"
#include "base/text.h"
#include "simulator/fleet.h"
#include "upload/client.h"
#include "upload/codec.h"

namespace dwell::simulator {
namespace {

constexpr int kConnections = 200;

struct Truth {
  __int128 total = 0;
  __int128 active = 0;  // Without the waits for work.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t retries = 0;

  void add(const upload::Upload& upload, const std::string& body) {
    bytes += body.size();
    for (const upload::StackSum& sum : upload.series[0].sums) {
      total += sum.weight;
      active += sum.for_work ? 0 : sum.weight;
      rows += std::max<std::size_t>(sum.bands.size(), 1);
    }
  }
};

// As an agent does, until it is acknowledged. Returns how often it failed.
std::uint64_t deliver(const upload::FleetClient& client, const std::string& body) {
  for (std::uint64_t failures = 0;; ++failures) {
    try {
      client.send(body, realtime_now());
      return failures;
    } catch (const Error& error) {
      const auto* declined = dynamic_cast<const upload::Declined*>(&error);
      if (failures > 600 || (declined != nullptr && declined->status() < 429)) {
        fmt::print(stderr, "{}\n", error.what());
        std::_Exit(1);
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

struct Plan {
  int hosts = 0;
  Nanos start = 0;
  int count = 0;
  Nanos length = 0;
  Nanos stall_time = 0;
  unsigned seed = 0;
};

void simulate(const upload::FleetClient& client, const Plan& plan) {
  const int stalled = plan.hosts * 3 / 7;
  const Fleet fleet(plan.seed, stalled, plan.stall_time);
  const int uploads = plan.hosts * plan.count;

  std::mutex mutex;
  Truth truth;
  // Hundreds of threads that all compute would starve the server, and whatever else runs here.
  Semaphore cpus(std::max(std::thread::hardware_concurrency(), 1U));
  const auto make_body = [&](int number) {
    const std::lock_guard turn(cpus);
    const upload::Upload upload = fleet.upload_of(
        number % plan.hosts, plan.start + number / plan.hosts * plan.length, plan.length);
    std::string body = upload::encode(upload);
    const std::lock_guard lock(mutex);
    truth.add(upload, body);
    return body;
  };
  const auto send = [&](int number) {
    const std::uint64_t failures = deliver(client, make_body(number));
    const std::lock_guard lock(mutex);
    truth.retries += failures;
  };
  // Alone, as in a fleet that does not start all at once: the server learns the stacks from it.
  if (uploads > 0) send(0);
  {
    std::atomic<int> next = 1;
    std::vector<std::jthread> senders;
    while (std::ssize(senders) < std::min(kConnections, uploads)) {
      senders.emplace_back([&] {
        for (int number = 0; (number = next++) < uploads;) send(number);
      });
    }
  }
  fmt::print("uploads {}\nrows {}\nbytes {}\nretries {}\n", uploads, truth.rows, truth.bytes,
             truth.retries);
  fmt::print("total {}\nactive {}\nstalled_host {}\n", truth.total, truth.active,
             Fleet::name_of(stalled));
}

}  // namespace
}  // namespace dwell::simulator

int main(int argc, char** argv) {
  using namespace dwell;
  if (argc < 6) return 2;
  const auto number = [&](int index) {
    return index < argc ? parse_integer<int>(argv[index]).value_or(0) : 1;
  };
  const char* token = std::getenv("DWELL_TOKEN");
  const upload::FleetClient client(
      {.url = Url::parse(argv[1], "URL"), .token = token != nullptr ? token : ""});
  simulator::simulate(client, {number(2), number(3) * kSecond, number(4), number(5) * kSecond,
                               number(6) * kSecond, static_cast<unsigned>(number(7))});
}
