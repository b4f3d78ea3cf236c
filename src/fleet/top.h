// The most expensive stacks.
#pragma once

#include <optional>

#include "fleet/sums.h"

namespace dwell::fleet {

struct Cost {
  Weight total = 0;
  std::int64_t hosts = 0;
  // Unset unless it has waits.
  std::optional<double> count;
  std::optional<Nanos> p99;
  std::optional<Nanos> longest;
  std::map<int, double> histogram;  // Counts by bucket.
};

struct TopStack {
  StackState key;
  Cost cost;
  std::vector<std::pair<Hash, Cost>> groups;  // Heaviest first.
};

struct Top {
  Weight total = 0;
  Weight idle = 0;  // In waits for work. Part of the total only if the scope has those.
  std::size_t stacks = 0;
  std::vector<TopStack> heaviest;
};

// An empty `by` splits nothing.
Top find_top(Cluster& store, const Scope& scope, const std::string& by, std::size_t most);

}  // namespace dwell::fleet
