// Reads the summed stacks of a store, and what was watched. What the sums mean is decided above.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "fleet/scope.h"
#include "fleet/store/cluster.h"

namespace dwell::fleet {

struct StackState {
  Hash stack{};
  State state = State::running;
  bool for_work = false;

  bool operator==(const StackState&) const = default;
  bool operator<(const StackState& other) const {
    return std::tie(stack, state, for_work) < std::tie(other.stack, other.state, other.for_work);
  }
};

// What to keep apart besides stacks and states, and what to measure besides the weight.
struct Breakdown {
  std::string label;
  bool by_host = false;
  bool by_bucket = false;  // Also measures `waits` and `longest`.
  bool hosts = false;
  bool sightings = false;  // `first_seen` and `rows`.
  bool one_stack = false;  // All stacks are taken for one, whose hash is 0.
  // If not 0, only so many of the heaviest from each shard.
  std::size_t heaviest = 0;
};

struct Total {
  StackState key;
  Hash group{};  // The label's value.
  Hash host{};
  int bucket = kNoWait;

  Weight weight = 0;
  double waits = 0;
  Nanos longest = 0;
  std::int64_t hosts = 0;
  Nanos first_seen = kEndOfTime;
  std::int64_t rows = 0;
};

// In the order of their first four members.
std::vector<Total> totals_of(Cluster& store, const Scope& scope, const Breakdown& breakdown);

std::vector<Hash> stacks_of(const std::vector<Total>& totals);

// The time for which a host was watched: in each interval, the longest among its series in the
// scope.
struct Watched {
  Hash host{};
  Hash group{};
  double observed = 0;
  Nanos first = 0;
  Nanos last = 0;
};

std::vector<Watched> watched_in(Cluster& store, const Scope& scope, const std::string& label = {});
double observed_by(const std::vector<Watched>& watched);  // Nanoseconds, on all together.

struct FleetEvent {
  Hash hash{};
  std::string name;
  std::string unit;
};

// What there is in the scope's labels and time.
struct Inventory {
  std::vector<FleetEvent> events;  // Wall time first, and then those of the most hosts.
  std::map<std::string, Weight> losses;
};

Inventory inventory_of(Cluster& store, Scope scope);

struct LabelValues {
  std::string key;
  std::size_t count = 0;
  std::vector<std::string> values;  // In order, and no more than were asked for.
};

std::vector<LabelValues> labels_in(Cluster& store, const Scope& scope, std::size_t most);

// What hashes stand for. One that is not known has no entry.
std::map<Hash, std::string> texts_of(Cluster& store, std::vector<Hash> hashes);

}  // namespace dwell::fleet
