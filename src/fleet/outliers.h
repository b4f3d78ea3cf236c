// What stands out in a fleet. docs/fleet.md gives the rules in words.
#pragma once

#include "fleet/long_waits.h"

namespace dwell::fleet {

// In each of these, `watched` is that of the scope, and the most remarkable comes first.

std::vector<Stalls> rare_and_long(Cluster& store, const Scope& scope,
                                  const std::vector<Watched>& watched, std::size_t most);

struct NewStacks {
  Nanos since = 0;  // They were not seen before this.
  std::vector<Total> stacks;
};

NewStacks new_stacks(Cluster& store, const Scope& scope, const std::vector<Watched>& watched,
                     std::size_t most);

// Its peers are the hosts that run the same executable. Rates are weight for each second watched.
struct OddHost {
  Hash host{};
  Hash executable{};
  StackState key;  // Where it differs most.
  double rate = 0;
  double usual = 0;  // The peers' median.
  std::size_t peers = 0;
};

std::vector<OddHost> odd_hosts(Cluster& store, const Scope& scope, std::size_t most);

}  // namespace dwell::fleet
